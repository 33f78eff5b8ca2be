"""One page of metrics: what every process counted, and what the database says now."""

import os
from collections.abc import Iterator

from django.db.models import Count
from prometheus_client import CollectorRegistry, Metric, generate_latest, multiprocess
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from console.nodes.metrics import NodeCollector
from console.nodes.timekeeping import unheard_since
from fleet.gauges import FleetCollector
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from runbooks.notifications.models import Notification
from runbooks.notifications.queries import failing_channels
from trust.actors import SYSTEM


class _StateCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        unresolved = list_alerts(SYSTEM, status=UNRESOLVED).order_by()
        counts = dict(unresolved.values_list("severity").annotate(Count("id")))
        alerts = GaugeMetricFamily(
            "sandwatch_open_alerts", "Unresolved alerts.", labels=["severity"]
        )
        for severity in Alert.Severity.values:
            alerts.add_metric([severity], counts.get(severity, 0))
        yield alerts
        yield GaugeMetricFamily(
            "sandwatch_beat_unheard",
            "1 while workers hear nothing from beat, and keep time themselves.",
            int(unheard_since() is not None),
        )
        yield GaugeMetricFamily(
            "sandwatch_notifications_waiting",
            "Messages in the outbox.",
            Notification.objects.exclude(due_at=None).count(),
        )
        yield GaugeMetricFamily(
            "sandwatch_failing_channels",
            "Channels whose latest attempt failed.",
            len(failing_channels(SYSTEM)),
        )


def render_metrics() -> bytes:
    registry = CollectorRegistry()
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        multiprocess.MultiProcessCollector(registry)
    else:
        registry.register(NodeCollector())
    registry.register(_StateCollector())
    registry.register(FleetCollector())
    return generate_latest(registry)
