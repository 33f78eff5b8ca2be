"""All that is worked out about a finding before a responder sees it."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ingest.detectors.findings import MAX_SAMPLES, Finding, Sample, filter_of
from ingest.detectors.sightings import TRAITS
from ingest.hosts import domain_of
from ingest.storage import event_store
from runbooks.causes.suspects import Cause, find_cause
from sandwatch.events import StoredEvent
from trust.scope import EVERYTHING

# No rollup knows sessions or users, so the newest events at fault stand for all.
SAMPLE_SIZE = 500
_NEARLY_ALL = 0.9
# These find that something is absent. Their samples show only what went on meanwhile.
_NO_EVENT_AT_FAULT = ("vanished_denials", "runner_health")


@dataclass(frozen=True)
class Assessment:
    # The values that nearly all the events at fault share.
    traits: Mapping[str, str]
    samples: Sequence[Sample]
    # None where no change could be the cause, as for an emergency.
    cause: Cause | None = None


def assess(finding: Finding) -> Assessment:
    """Reads events, so call it outside any transaction."""
    if finding.adds:
        traits = dict(finding.culprit)
        if "destination" in traits:
            traits.setdefault("domain", domain_of(traits["destination"]))
        return Assessment(traits, finding.samples, find_cause(finding, traits, []))
    events = _at_fault(finding)
    if finding.measure == "bytes_out":
        events.sort(key=lambda event: -(event.bytes_out or 0))
    samples = [Sample.of(event) for event in events[:MAX_SAMPLES]]
    if finding.detector in _NO_EVENT_AT_FAULT:
        return Assessment({}, samples, find_cause(finding, {}, []))
    traits = {**traits_of(events, finding.measure == "bytes_out"), **finding.culprit}
    return Assessment(traits, samples, find_cause(finding, traits, events))


def traits_of(events: Sequence[StoredEvent], by_bytes: bool = False) -> dict[str, str]:
    weights: dict[str, Counter[str]] = {name: Counter() for name in (*TRAITS, "domain")}
    for event in events:
        for name, counter in weights.items():
            value = domain_of(event.destination) if name == "domain" else getattr(event, name)
            counter[value] += (event.bytes_out or 0) if by_bytes else 1
    return {
        name: value
        for name, counter in weights.items()
        for value, weight in counter.most_common(1)
        if value and weight >= _NEARLY_ALL * counter.total()
    }


def _at_fault(finding: Finding) -> list[StoredEvent]:
    series = {**finding.series, **finding.culprit}
    if finding.measure == "deny_rate" and finding.detector not in _NO_EVENT_AT_FAULT:
        series["decision"] = "deny"
    return event_store().page(EVERYTHING, filter_of(series, finding.span), limit=SAMPLE_SIZE).events
