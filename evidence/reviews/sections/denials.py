"""The deny rate: denials over decided events, as on the Denies page."""

from functools import partial

from evidence.reviews.comparison import Comparison, named, shifts, table
from evidence.reviews.format import Metric, Row, Section, Table, Value
from evidence.reviews.frames import Frame
from evidence.reviews.values import count, rate
from ingest.store.interface import Totals

FIELDS = ("reason", "role", "endpoint")
_UNDECIDED = "no decided events"


def denials(both: Comparison) -> Section:
    path = both.now.path(decision="deny")
    overall = both.metric("deny_rate", "Deny rate", _deny_rate, path)
    denied = both.metric("denied", "Denials", _denied, path)
    # A part that vanishes with its traffic needs no decision; the overall rate tells of blindness.
    parts = [part_metric(both, "reason", reason) for reason in most_denied(both, "reason")[:5]]
    return Section(
        key="denials",
        title="Deny rate",
        highlights=shifts(overall, *(part for part in parts if part.now.value is not None)),
        metrics=[overall, denied],
        charts=[both.chart(overall.label, _deny_rate, decision="deny")],
        tables=[_breakdown(both, field) for field in FIELDS],
    )


def part_metric(both: Comparison, field: str, value: str) -> Metric:
    return both.metric(
        f"deny_rate.{field}={value}",
        f"Deny rate for {field} {named(value)}",
        partial(_part_rate, field=field, value=value),
        both.now.path("/events", decision="deny", **{field: value}),
    )


def most_denied(both: Comparison, field: str) -> list[str]:
    """The values with a denial in either period."""
    now, before = both.now.by(field), both.before.by(field)
    denied = {
        key[0]: [-period.get(key, Totals()).denied for period in (now, before)]
        for key in now.keys() | before.keys()
    }
    return sorted((v for v in denied if any(denied[v])), key=lambda v: (denied[v], v))


def _breakdown(both: Comparison, field: str) -> Table:
    rows = [
        Row([named(value), metric.now, metric.before or ""], metric.path)
        for value in most_denied(both, field)
        for metric in [part_metric(both, field, value)]
    ]
    empty = "Nothing was denied." if both.now.totals().decided else f"Not measured: {_UNDECIDED}."
    return table(field, f"By {field}", [field.capitalize(), "Deny rate", "Before"], rows, empty)


def _deny_rate(frame: Frame) -> Value:
    return rate(frame.totals().denied, frame.totals().decided, _UNDECIDED)


def _denied(frame: Frame) -> Value:
    return count(frame.totals().denied, "" if frame.totals().decided else _UNDECIDED)


def _part_rate(frame: Frame, field: str, value: str) -> Value:
    """Only denials have a reason, so a reason is measured against all decided events."""
    own = frame.by(field).get((value,), Totals())
    return rate(own.denied, (frame.totals() if field == "reason" else own).decided, _UNDECIDED)
