"""How often each detector was right, going by how people resolved its alerts."""

from collections import Counter, defaultdict

from evidence.reviews.comparison import MAX_LISTED, Comparison, table
from evidence.reviews.format import Highlight, Row, Section, Value
from evidence.reviews.frames import Frame
from evidence.reviews.values import count, fully, rate
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.detection.coverage import Coverage
from runbooks.tuning.queries import list_detectors

_RIGHT = Alert.Resolution.INCIDENT.value
# Duplicates, recoveries and unresolved alerts say nothing either way.
_JUDGED = (_RIGHT, Alert.Resolution.FALSE_POSITIVE.value, Alert.Resolution.EXPECTED.value)
_FEWEST_TO_BLAME = 3


def detectors(both: Comparison) -> Section:
    now = both.now
    found, earlier = _resolutions(now), _resolutions(both.before)
    labels = {tuned.detector.name: tuned.detector.label for tuned in list_detectors(now.actor)}
    rows, blind, quiet, told = [], [], [], []
    for name in sorted(labels.keys() | found.keys(), key=lambda name: (-found[name].total(), name)):
        label = labels.get(name, name)
        own = [each for each in now.coverage if each.detector == name]
        watched = any(each.measures for each in own)
        if (missing := [each for each in own if not each.measures]) or not (own or found[name]):
            fleets = ", ".join(each.fleet for each in missing) if watched else "All"
            blind.append(Row([label, _why_not(missing, now), fleets]))
        if not (found[name] or earlier[name]):
            quiet += [label] if watched else []
            continue
        precision = _precision(found[name])
        alerts = count(found[name].total(), "" if watched else _why_not(own, now))
        rows.append(Row([label, alerts, precision, _precision(earlier[name])]))
        if (precision.whole or 0) >= _FEWEST_TO_BLAME and (precision.value or 0) < 0.5:
            text = f"The detector “{label}” needs tuning: its precision was {fully(precision)}."
            told.append(Highlight("decide", text))
    columns = ["Detector", "Alerts", "Precision", "Before"]
    return Section(
        key="detectors",
        title="Detector precision",
        highlights=told,
        metrics=[
            both.metric("precision", "Precision of all detectors", _overall, "/alerts?status=all")
        ],
        charts=[both.chart("Precision of all detectors", _overall)],
        tables=[
            table("precision", "By detector", columns, rows, "", MAX_LISTED),
            table(
                "blind",
                "Not measured",
                ["Detector", "Why", "Fleets"],
                blind,
                "Every detector was watching.",
                MAX_LISTED,
            ),
        ],
        caveats=[f"Watching, with no alert to judge: {', '.join(quiet)}."] if quiet else [],
    )


def _why_not(own: list[Coverage], frame: Frame) -> str:
    reasons = {each.detail if each.state == "blind" else f"it is {each.state}" for each in own}
    return "; ".join(sorted(reasons)).replace("`", "") or frame.silence or "detection has not run"


def _findings(frame: Frame) -> set[tuple[str, int, str]]:
    """An alert counts once for each detector that had a part in it."""
    findings = FindingRecord.objects.filter(alert__in=frame.alerts, **frame.actor.scope.lookup())
    return set(findings.exclude(detector="").values_list("detector", "alert", "alert__resolution"))


def _resolutions(frame: Frame) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for detector, _, resolution in _findings(frame):
        counts[detector][resolution] += 1
    return counts


def _overall(frame: Frame) -> Value:
    by_alert = {alert: resolution for _, alert, resolution in _findings(frame)}
    return _precision(Counter(by_alert.values()))


def _precision(resolutions: Counter[str]) -> Value:
    judged = sum(resolutions[each] for each in _JUDGED)
    return rate(resolutions[_RIGHT], judged, "no alert was judged")
