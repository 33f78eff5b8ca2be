"""What the detectors of some signals found in a period, and what they could not measure."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from console.pages.selections import Selection
from ingest.detectors.findings import Span
from runbooks.alerts.models import FindingRecord
from runbooks.alerts.queries import list_alerts
from runbooks.detection.coverage import Coverage, coverage, stopped_since, unmeasured

_MOST = 5


@dataclass(frozen=True)
class BlindSpot:
    labels: list[str]
    # Empty if it holds for every fleet.
    fleets: tuple[str, ...]
    cause: str


@dataclass(frozen=True)
class Anomalies:
    # Unresolved before resolved, then pages before tickets.
    findings: list[FindingRecord]
    left_out: int
    # Why none of the signals is measured; empty if one is.
    unmeasured: str
    blind_spots: list[BlindSpot]
    learning: list[str]
    measuring: set[str]
    stopped_since: datetime | None


def anomalies_in(selection: Selection, *signals: str) -> Anomalies:
    """Of the filters, only those on the fleet apply: a finding has no other field of events."""
    period, fleets = selection.period, selection.equals.get("fleet")
    found = [
        each
        for each in coverage(selection.actor, Span(period.start, period.end))
        if each.signal in signals and (fleets is None or each.fleet in fleets)
    ]
    findings = FindingRecord.objects.filter(
        alert__in=list_alerts(selection.actor),
        signal__in=signals,
        first_seen_at__lt=period.end,
        last_seen_at__gte=period.start,
        **selection.actor.scope.lookup(),
    )
    if fleets is not None:
        findings = findings.filter(fleet__in=["", *fleets])
    shown = list(findings.select_related("alert").order_by("-open", "severity", "-id")[:_MOST])
    causes = [unmeasured(found, signal) for signal in signals]
    return Anomalies(
        findings=shown,
        left_out=findings.count() - len(shown) if len(shown) == _MOST else 0,
        unmeasured=causes[0] if all(causes) else "",
        blind_spots=_blind_spots(found),
        learning=sorted({each.label for each in found if each.state == "learning"}),
        measuring={each.detector for each in found if each.measures},
        stopped_since=stopped_since(),
    )


def _blind_spots(found: list[Coverage]) -> list[BlindSpot]:
    fleets: dict[tuple[str, str], list[str]] = defaultdict(list)
    for each in found:
        if not each.measures:
            cause = each.detail if each.state == "blind" else f"the detector is {each.state}"
            fleets[each.label, cause].append(each.fleet)
    every = {each.fleet for each in found}
    labels: dict[tuple[tuple[str, ...], str], list[str]] = defaultdict(list)
    for (label, cause), where in fleets.items():
        labels[() if set(where) == every else tuple(where), cause].append(label)
    return [BlindSpot(alike, *key) for key, alike in labels.items()]
