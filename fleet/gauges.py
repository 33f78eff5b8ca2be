"""Read at each scrape, so that every web node gives the same figures."""

from collections import Counter
from collections.abc import Iterator

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from fleet.runners.queries import Status, runners_serving
from fleet.toggles.queries import list_toggles
from trust.actors import SYSTEM


class FleetCollector(Collector):
    def collect(self) -> Iterator[Metric]:
        runners = runners_serving(SYSTEM.scope)
        counts = Counter(runner.status for runner in runners)
        known = GaugeMetricFamily("sandwatch_runners", "Known runners.", labels=["status"])
        for status in Status:
            known.add_metric([status], counts[status])
        yield known
        yield GaugeMetricFamily(
            "sandwatch_runners_behind",
            "Live and silent runners that have not confirmed their fleet's state.",
            sum(not runner.up_to_date for runner in runners if runner.leases),
        )
        yield GaugeMetricFamily(
            "sandwatch_toggles_in_force",
            "Toggles in force.",
            list_toggles(SYSTEM, in_force=True).count(),
        )
