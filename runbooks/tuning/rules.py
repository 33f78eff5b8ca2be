"""A rule, as a detector."""

from collections.abc import Iterator
from math import inf

from ingest.detectors.counts import read_count
from ingest.detectors.findings import Reading, Span, filter_of
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.store.interface import EventStore
from runbooks.tuning.models import Rule

SIGNAL = "custom_rule"
PREFIX = "rule."
MAX_COUNT = 10**9


def detector_of(rule: Rule) -> Detector:
    def watch(store: EventStore, window: Span, context: Context) -> Iterator[Reading]:
        if context.fleet in filter_of(rule.series, window).equals.get("fleet", [context.fleet]):
            yield read_count(
                store,
                window,
                context,
                key=context.key(),
                series=rule.series,
                words=f"matched the rule {rule.name}",
                ticket_at=context.limits["count"],
                page_at=context.limits["count"] if rule.severity == "page" else inf,
            )

    conditions = "; ".join(
        f"{name} {value if isinstance(value, str) else ' or '.join(value)}"
        for name, value in rule.series.items()
    )
    return Detector(
        name=PREFIX + rule.name,
        signal=SIGNAL,
        label=rule.name,
        summary=f"A {rule.severity} for events with: {conditions or 'any values'}.",
        need=Need(),
        thresholds=[Threshold("count", "Events in five minutes", rule.count, 1, MAX_COUNT)],
        watch=watch,
    )
