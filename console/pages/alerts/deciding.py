"""What responders decide, about one alert or several."""

from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone

from console.pages.access import button, is_refresh
from console.pages.forms import typed, whole_number
from console.pages.policy.toggles import outcome_of_setting
from runbooks.alerts import actions
from runbooks.alerts.bulk import ACTIONS, act_on
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_responders
from trust.actors import Actor, Right
from trust.errors import Invalid, NotFound
from trust.text import MAX_NOTE_LENGTH

SNOOZES = {
    "30 minutes": timedelta(minutes=30),
    "2 hours": timedelta(hours=2),
    "8 hours": timedelta(hours=8),
    "24 hours": timedelta(hours=24),
    "7 days": timedelta(days=7),
}
_DONE = {
    "acknowledge": "acknowledged",
    "assign": "assigned",
    "note": "given the note",
    "snooze": "snoozed",
    "wake": "awake",
    "escalate": "escalated",
    "merge": "merged",
    "resolve": "resolved",
}


def dialog_context(request: HttpRequest, actor: Actor) -> dict[str, Any]:
    if is_refresh(request) or not actor.may(Right.RESPOND):
        return {}
    return {
        "responders": list_responders(actor),
        "snoozes": SNOOZES,
        "escalations": list(Alert.Escalation),
        "resolutions": actions.RESOLUTIONS,
        "max_note_length": MAX_NOTE_LENGTH,
    }


@button
def contain(request: HttpRequest, actor: Actor, alert_id: int) -> str:
    shown, confirmed = request.POST.get("target", ""), "confirmed" in request.POST
    return outcome_of_setting(*actions.contain(actor, alert_id, target=shown, confirmed=confirmed))


@button
def decide(request: HttpRequest, actor: Actor, action: str, alert_id: int | None = None) -> str:
    """Without `alert_id`, about the alerts that the form names."""
    actor.require(Right.RESPOND)
    if action not in ACTIONS:
        raise NotFound(f"The action is one of {', '.join(ACTIONS)}.")
    ids = _chosen_ids(request) if alert_id is None else [alert_id]
    alerts = act_on(actor, action, ids, **_terms(request, action))
    if len(alerts) > 1:
        return f"{len(alerts)} alerts are {_DONE[action]}."
    return f"Alert {alerts[0].pk} {_standing(alerts[0], action)}."


def typed_note(request: HttpRequest) -> str:
    """A browser counts a line break as one character, and sends two."""
    return typed(request, "note").replace("\r\n", "\n")


def _chosen_ids(request: HttpRequest) -> list[int]:
    ids = request.POST.getlist("id")
    if not all(each.isascii() and each.isdecimal() and len(each) < 19 for each in ids):
        raise Invalid("An alert's id is a whole number.")
    return [int(each) for each in ids]


def _terms(request: HttpRequest, action: str) -> dict[str, Any]:
    match action:
        case "assign":
            return {"owner": typed(request, "owner")}
        case "note":
            return {"note": typed_note(request)}
        case "snooze":
            if (length := SNOOZES.get(typed(request, "length"))) is None:
                raise Invalid(f"A snooze lasts one of {', '.join(SNOOZES)}.")
            return {"until": timezone.now() + length}
        case "escalate":
            return {"reason": typed(request, "reason"), "note": typed_note(request)}
        case "merge":
            if (into := whole_number(request.POST, "into")) is None:
                raise Invalid("Give the number of the alert to keep.")
            return {"into": into}
        case "resolve":
            return {"resolution": typed(request, "resolution"), "note": typed_note(request)}
    return {}


def _standing(alert: Alert, action: str) -> str:
    """As it is now, since someone else may have decided first."""
    match action:
        case "acknowledge" if alert.resolved_at:
            return "is resolved already"
        case "acknowledge":
            return f"is acknowledged by {alert.owner or 'someone else'}"
        case "assign":
            return f"is assigned to {alert.owner or 'nobody'}"
        case "merge":
            return f"is merged into alert {alert.merged_into_id}"
        case "resolve":
            return f"is resolved: {alert.get_resolution_display().lower()}"
    return f"is {_DONE[action]}"
