from django.urls import path

from console.pages.alerts import alert, alerts

urlpatterns = [
    path("alerts", alerts.alerts, name="alerts"),
    path("alerts/<id:alert_id>", alert.alert, name="alert"),
    path("alerts/<id:alert_id>/acknowledge", alerts.acknowledge, name="alert-acknowledge"),
    path("alerts/<id:alert_id>/contain", alerts.contain, name="alert-contain"),
    path("alerts/<id:alert_id>/resolve", alerts.resolve, name="alert-resolve"),
]
