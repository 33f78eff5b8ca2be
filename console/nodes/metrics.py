"""Workers listen on no port. Every web node serves their metrics, from their reports."""

from collections.abc import Iterator

from django.db.models import Max
from prometheus_client import REGISTRY, Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from console.nodes.models import Node
from console.nodes.queries import live_nodes
from runbooks.metrics import DELIVERIES, LAST_DETECTION


class NodeCollector(Collector):
    """This process's own metrics, and those of the install's other nodes."""

    def collect(self) -> Iterator[Metric]:
        (detection,), (attempts,) = LAST_DETECTION.describe(), DELIVERIES.describe()
        yield from (m for m in REGISTRY.collect() if m.name not in (detection.name, attempts.name))
        latest = Node.objects.aggregate(latest=Max("last_detection"))["latest"]
        yield GaugeMetricFamily(detection.name, detection.documentation, latest or 0)

        counts = GaugeMetricFamily("sandwatch_nodes", "Nodes that are alive.", labels=["role"])
        offsets = GaugeMetricFamily(
            "sandwatch_clock_offset_seconds",
            "By how much a node's clock is ahead of the database's.",
            labels=["role", "node"],
        )
        deliveries = CounterMetricFamily(
            attempts.name, attempts.documentation, labels=["outcome", "node"]
        )
        nodes = live_nodes()
        for role in Node.Role.values:
            counts.add_metric([role], sum(node.role == role for node in nodes))
        for node in nodes:
            offsets.add_metric([node.role, node.name], node.clock_offset)
            for outcome, count in node.deliveries.items():
                deliveries.add_metric([outcome, node.name], count)
        yield from (counts, offsets, deliveries)
