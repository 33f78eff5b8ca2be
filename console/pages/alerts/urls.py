from django.urls import path

from console.pages.alerts import alert, deciding, manual, queue, silences
from runbooks.alerts.bulk import ACTIONS

urlpatterns = [
    path("alerts", queue.queue, name="alerts"),
    path("alerts/new", manual.new_alert, name="alert-new"),
    path("alerts/silences", silences.silences, name="silences"),
    path("alerts/silences/<id:silence_id>/end", silences.end, name="silence-end"),
    path("alerts/chosen/<slug:action>", deciding.decide, name="alerts-decide"),
    path("alerts/<id:alert_id>", alert.alert, name="alert"),
    path("alerts/<id:alert_id>/contain", deciding.contain, name="alert-contain"),
    *(
        path(f"alerts/<id:alert_id>/{name}", deciding.decide, {"action": name}, f"alert-{name}")
        for name in ACTIONS
    ),
]
