"""A runbook as it stands for one alert: its values put in, and what has been done."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from fleet.toggles.drafts import draft_toggle
from fleet.toggles.kinds import KINDS
from ingest.detectors.findings import Series, Span
from runbooks.alerts.evidence import findings_of, surroundings
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.procedures.filling import Values, filled
from runbooks.procedures.models import StepRecord
from runbooks.procedures.queries import fit_of, get_runbook, suited_runbooks
from runbooks.procedures.runbook import VALUES, Runbook, Step, placeholders
from trust.actors import Actor
from trust.errors import Invalid


@dataclass(frozen=True)
class PlannedStep:
    step: Step
    title: str
    # The latest.
    record: StepRecord | None
    # A check's events.
    series: Series | None = None
    span: Span | None = None
    # An action's toggle: its `kind` and terms, and in words.
    toggle: dict[str, Any] | None = None
    effect: str = ""
    # Why the check or the action cannot be made from this alert.
    obstacle: str = ""


@dataclass(frozen=True)
class Plan:
    runbook: Runbook
    values: Values
    steps: Sequence[PlannedStep]

    @property
    def finished(self) -> int:
        return sum(step.record is not None for step in self.steps)


def runbooks_for(actor: Actor, alert: Alert) -> list[Runbook]:
    return suited_runbooks(actor, findings_of(alert))


def plan_for(actor: Actor, alert: Alert, name: str) -> Plan:
    """With the values of the first finding that the runbook suits, or else of the leading one."""
    runbook, findings = get_runbook(actor, name), findings_of(alert)
    finding = next((each for each in findings if fit_of(runbook, each)), findings[0])
    known = {**finding.series, **finding.culprit, **finding.traits, "fleet": finding.fleet}
    known["tenant"] = finding.tenant or finding.traits.get("tenant", "")
    values = {name: value for name in VALUES if (value := _sole(known.get(name)))}
    records = {record.step: record for record in alert.steps.filter(runbook=name)}
    steps = (
        PlannedStep(step, filled(step.title, values), records.get(step.id))
        for step in runbook.steps
    )
    return Plan(runbook, values, [_prepared(step, alert, finding, values) for step in steps])


def _sole(value: str | list[str] | None) -> str:
    values = [value] if isinstance(value, str) else value or []
    return values[0] if len(values) == 1 else ""


def _prepared(
    planned: PlannedStep, alert: Alert, finding: FindingRecord, values: Values
) -> PlannedStep:
    step = planned.step
    asked = {name for texts in step.terms.values() for t in texts for name in placeholders(t)}
    # Leaving a value out would widen the query or the toggle.
    if missing := sorted(asked - values.keys()):
        return replace(planned, obstacle=f"This alert names no single {' or '.join(missing)}.")
    terms = {name: [filled(text, values) for text in texts] for name, texts in step.terms.items()}
    if step.kind == "check":
        span = surroundings(alert, finding)
        start = min(span.start, alert.first_seen_at - timedelta(hours=step.hours_before))
        fleet = {"fleet": [finding.fleet]} if finding.fleet else {}
        series = fleet | terms if terms else finding.series
        return replace(planned, series=series, span=Span(start, span.end))
    if step.kind == "action":
        toggle = _toggle(terms, values)
        try:
            return replace(planned, toggle=toggle, effect=str(draft_toggle(**toggle)))
        except Invalid as refusal:
            return replace(planned, obstacle=str(refusal))
    return planned


def _toggle(terms: dict[str, list[str]], values: Values) -> dict[str, Any]:
    """Held to the alert's fleet and, unless it is about a whole runner, to its tenant."""
    toggle: dict[str, Any] = {n: each if n == "roles" else each[0] for n, each in terms.items()}
    if "limit" in toggle:
        toggle["limit"] = int(toggle["limit"])
    scopes = ["fleet"] if KINDS[toggle["kind"]].reaches_runners else []
    scopes += [] if "runner" in toggle else ["tenant"]
    return {name: values[name] for name in scopes if name in values} | toggle
