from django.urls import path
from rest_framework.routers import SimpleRouter

from runbooks.alerts.api import AlertViewSet
from runbooks.causes.api import ContainmentViewSet
from runbooks.notifications.api import ChannelViewSet, HeartbeatView
from runbooks.procedures.api import AlertProcedureViewSet, RunbookViewSet
from runbooks.silences.api import SilenceViewSet
from runbooks.tuning.api import DetectorViewSet, PreviewViewSet, RuleViewSet

router = SimpleRouter(trailing_slash=False)
router.register("alerts", AlertViewSet, basename="api-alert")
router.register("alerts", AlertProcedureViewSet, basename="api-alert-procedure")
router.register("channels", ChannelViewSet, basename="api-channel")
router.register("containment", ContainmentViewSet, basename="api-containment")
router.register("detectors", DetectorViewSet, basename="api-detector")
router.register("previews", PreviewViewSet, basename="api-preview")
router.register("rules", RuleViewSet, basename="api-rule")
router.register("runbooks", RunbookViewSet, basename="api-runbook")
router.register("silences", SilenceViewSet, basename="api-silence")

urlpatterns = [*router.urls, path("heartbeat", HeartbeatView.as_view(), name="api-heartbeat")]
