from django.urls import path

from console.pages.runbooks import runbooks, steps

urlpatterns = [
    path("runbooks", runbooks.runbooks, name="runbooks"),
    path("runbooks/<name>", runbooks.runbook, name="runbook"),
    path("alerts/<id:alert_id>/steps", steps.record, name="alert-step"),
    path("alerts/<id:alert_id>/report", steps.report, name="alert-report"),
]
