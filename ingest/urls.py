from django.urls import path

from ingest.api import EventList

urlpatterns = [path("events", EventList.as_view(), name="api-event-list")]
