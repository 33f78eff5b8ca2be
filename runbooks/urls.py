from django.urls import include, path

urlpatterns = [
    path("", include("runbooks.alerts.urls")),
    path("", include("runbooks.causes.urls")),
    path("", include("runbooks.detection.urls")),
    path("", include("runbooks.notifications.urls")),
    path("", include("runbooks.procedures.urls")),
    path("", include("runbooks.tuning.urls")),
]
