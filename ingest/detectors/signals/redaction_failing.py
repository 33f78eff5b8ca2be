"""Redaction drops fields that it cannot scan, or runners send what they should have cleaned."""

from collections.abc import Iterator

from ingest.detectors.counts import read_count
from ingest.detectors.findings import Reading, Span
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.store.interface import EventStore
from ingest.store.outcomes import Outcome

_WORDS = {
    Outcome.FAILED: "lost a field that redaction could not scan",
    Outcome.MISSED: "left a runner with a secret that only the server took out",
}


def watch(store: EventStore, window: Span, context: Context) -> Iterator[Reading]:
    for outcome, words in _WORDS.items():
        yield read_count(
            store,
            window,
            context,
            key=context.key(outcome.value),
            series={"redaction": outcome.value},
            words=words,
            ticket_at=context.limits[f"{outcome}_ticket"],
            page_at=context.limits["page"],
            candidates=[("runner",), ("tool",)],
        )


DETECTOR = Detector(
    name="redaction_failing",
    signal="secret_leak",
    label="Redaction failing",
    summary="Fields cannot be scanned, or secrets leave runners unredacted.",
    need=Need(),
    thresholds=[
        Threshold("failed_ticket", "Ticket at events with a dropped field", 1, 1, 1e6),
        Threshold("missed_ticket", "Ticket at events that a runner did not clean", 10, 1, 1e6),
        Threshold("page", "Page at either", 100, 1, 1e9),
    ],
    watch=watch,
)
