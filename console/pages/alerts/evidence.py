"""One finding's events: its chart, what explains it, who is affected, and samples."""

from dataclasses import dataclass, replace
from typing import Any

from console.pages.charts import Chart, History
from console.pages.marks import marks_in
from console.pages.periods import Period
from console.pages.selections import Selection
from console.pages.signals.events import EventRow
from ingest.store.interface import OVERFLOW
from runbooks.alerts import evidence
from runbooks.alerts.affected import affected_by
from runbooks.alerts.models import Alert, FindingRecord
from trust.actors import Actor

_EXPLAINED_BY = ("tool", "role", "reason", "endpoint")
_EGRESS_EXPLAINED_BY = ("destination", "tool", "role", "endpoint")
_ROWS = 3


@dataclass(frozen=True)
class Split:
    """The commonest values of one field, each with its amount and the address of its events."""

    field: str
    parts: list[tuple[str, int, str]]
    whole: int
    distinct: int


def evidence_of(
    actor: Actor, alert: Alert, finding: FindingRecord, period: Period | None
) -> dict[str, Any]:
    around = evidence.surroundings(alert, finding)
    period = period or Period.covering(around.start, around.end)
    measured = replace(Selection.of(actor, evidence.measured(finding), around), period=period)
    history = History(measured, marks_in(actor, period))
    trouble = Selection.of(actor, evidence.at_fault(finding), evidence.trouble_span(finding))
    if finding.measure == "deny_rate":
        trouble = trouble.without_toggle_denials()
    samples = evidence.sample_events(actor, finding)
    details = {
        "history": history,
        "chart": _chart(history, finding),
        "trouble": trouble,
        "samples": [EventRow(event, measured) for event in samples],
        "lost_samples": len(finding.samples) - len(samples),
    }
    if (affected := affected_by(actor, finding)) and affected.events:
        details["affected"] = affected
        details["who"] = [
            _split(trouble, name, counts, affected.events)
            for name, counts in affected.counts.items()
        ]
        details["what"] = _explanation(trouble, finding)
    return details


def _chart(history: History, finding: FindingRecord) -> Chart:
    match finding.measure:
        case "deny_rate":
            return history.deny_rate_without_toggles(finding.usual)
        case "bytes_out":
            return history.bytes_chart(finding.usual)
    return history.events(finding.usual)


def _explanation(trouble: Selection, finding: FindingRecord) -> list[Split]:
    splits = []
    for name in _EGRESS_EXPLAINED_BY if finding.signal == "egress" else _EXPLAINED_BY:
        amounts = {
            group.key[0]: group.totals.bytes_out
            if finding.measure == "bytes_out"
            else group.totals.events
            for group in trouble.groups(name)
        }
        ranked = sorted(amounts.items(), key=lambda pair: (-pair[1], pair[0]))
        if any(value and amount for value, amount in ranked):
            splits.append(_split(trouble, name, ranked, sum(amounts.values())))
    return splits


def _split(among: Selection, name: str, ranked: list[tuple[str, int]], whole: int) -> Split:
    parts = [
        (value, amount, (among if value == OVERFLOW else among.having(**{name: value})).url)
        for value, amount in ranked[:_ROWS]
    ]
    return Split(name, parts, whole, len(ranked))
