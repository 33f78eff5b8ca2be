from django.urls import path

from console.pages.channels import channels, editing

urlpatterns = [
    path("channels", channels.channels, name="channels"),
    path("channels/<name>", editing.channel, name="channel"),
    path("channels/<name>/test", channels.test, name="channel-test"),
    path("channels/<name>/remove", channels.remove, name="channel-remove"),
    path("channels/new/<kind>", editing.new, name="channel-new"),
]
