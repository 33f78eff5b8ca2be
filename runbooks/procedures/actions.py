"""Doing a runbook's step."""

from django.db import transaction

from fleet.toggles.actions import set_toggle
from runbooks.alerts.actions import take
from runbooks.alerts.history import note_change
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.alerts.queries import get_alert
from runbooks.procedures.filling import filled
from runbooks.procedures.models import StepRecord
from runbooks.procedures.plans import PlannedStep, plan_for
from trust.actors import Actor, Right
from trust.errors import Conflict, Invalid, NotFound
from trust.text import redacted_note

# `run` sets an action's toggle, and records the step as done.
OUTCOMES = ("done", "skipped", "run")


@transaction.atomic
def record_step(
    actor: Actor,
    alert_id: int,
    *,
    runbook: str,
    step: str,
    outcome: str = "done",
    note: str = "",
    version: str = "",
    effect: str = "",
    confirmed: bool = False,
) -> StepRecord:
    """`version` and `effect` are what the actor was shown: both can change while it is read."""
    actor.require(Right.RESPOND)
    if outcome not in OUTCOMES:
        raise Invalid(f"The outcome is one of {', '.join(OUTCOMES)}.")
    note = redacted_note("note", note)
    alert = get_alert(actor, alert_id, lock=True)
    plan = plan_for(actor, alert, runbook)
    if version not in ("", plan.runbook.version):
        raise Conflict("The runbook has changed. Nothing was done; look again.")
    if (planned := next((each for each in plan.steps if each.step.id == step), None)) is None:
        raise NotFound(f"The runbook {runbook} has no step {step}.")
    toggle_id = _run(actor, alert, planned, effect, confirmed) if outcome == "run" else None
    outcome = StepRecord.Outcome.DONE if outcome == "run" else outcome
    last = planned.record
    if last and last.outcome == outcome and toggle_id in (None, last.toggle_id) and not note:
        return last
    record = StepRecord.objects.create(
        alert=alert,
        runbook=runbook,
        version=plan.runbook.version,
        step=step,
        title=planned.title,
        text=filled(planned.step.text, plan.values),
        outcome=outcome,
        note=note,
        toggle_id=toggle_id,
        actor=actor.label,
    )
    take(actor, alert)
    text = ". ".join(filter(None, [str(record), note]))
    details = {"runbook": runbook, "version": record.version, "step": step, "outcome": outcome}
    note_change(actor, alert, TimelineEntry.Kind.STEP_DONE, text, **details)
    return record


def _run(actor: Actor, alert: Alert, planned: PlannedStep, effect: str, confirmed: bool) -> int:
    if planned.toggle is None:
        raise Conflict(planned.obstacle or "This step sets no toggle.")
    if effect not in ("", planned.effect):
        raise Conflict("The step now points to another target. Nothing was done; look again.")
    toggle, _ = set_toggle(
        actor, reason=alert.title, alert_id=alert.pk, confirmed=confirmed, **planned.toggle
    )
    return toggle.pk
