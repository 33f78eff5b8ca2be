"""What the detectors of some signals found in a period, and what they could not measure."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q

from console.pages.selections import Selection
from ingest.detectors.findings import Span
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from runbooks.detection.coverage import Coverage, coverage, stopped_since, unmeasured

_MOST_ALERTS = 5


@dataclass(frozen=True)
class BlindSpot:
    labels: list[str]
    # Empty if it holds for every fleet.
    fleets: tuple[str, ...]
    cause: str


@dataclass(frozen=True)
class Anomalies:
    alerts: list[Alert]
    left_out: int
    # Why none of the signals is measured; empty if one is.
    unmeasured: str
    blind_spots: list[BlindSpot]
    learning: list[str]
    measuring: set[str]
    stopped_since: datetime | None


def anomalies_in(selection: Selection, *signals: str) -> Anomalies:
    """Of the filters, only those on the fleet apply: an alert has no other field of events."""
    period, fleets = selection.period, selection.equals.get("fleet")
    found = [
        each
        for each in coverage(selection.actor, Span(period.start, period.end))
        if each.signal in signals and (fleets is None or each.fleet in fleets)
    ]
    overlapping = Q(
        findings__signal__in=signals,
        findings__first_seen_at__lt=period.end,
        findings__last_seen_at__gte=period.start,
    )
    alerts = list_alerts(selection.actor).filter(overlapping).distinct()
    if fleets is not None:
        alerts = alerts.filter(fleet__in=["", *fleets])
    shown = list(alerts[:_MOST_ALERTS])
    causes = [unmeasured(found, signal) for signal in signals]
    return Anomalies(
        alerts=shown,
        left_out=alerts.count() - len(shown) if len(shown) == _MOST_ALERTS else 0,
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
