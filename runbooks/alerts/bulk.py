"""One action on several alerts: on all of them, or if one is refused, on none."""

from collections.abc import Callable, Collection
from typing import Any

from django.db import transaction

from runbooks.alerts import actions
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import list_alerts
from trust.actors import Actor, Right
from trust.errors import Invalid

MAX_ALERTS = 200
ACTIONS: dict[str, Callable[..., Alert]] = {
    "acknowledge": actions.acknowledge,
    "assign": actions.assign,
    "note": actions.add_note,
    "snooze": actions.snooze,
    "wake": actions.wake,
    "escalate": actions.escalate,
    "merge": actions.merge,
    "resolve": actions.resolve,
}


@transaction.atomic
def act_on(actor: Actor, action: str, alert_ids: Collection[int], **terms: Any) -> list[Alert]:
    actor.require(Right.RESPOND)
    if not 0 < len(alert_ids) <= MAX_ALERTS:
        raise Invalid(f"Choose from 1 to {MAX_ALERTS} alerts.")
    kept = {terms["into"]} if action == "merge" else set()
    # All are locked now, because the audit log's lock has to come last.
    list(list_alerts(actor).filter(pk__in={*alert_ids, *kept}).select_for_update().order_by("id"))
    chosen = sorted(set(alert_ids) - kept) or list(alert_ids)
    return [ACTIONS[action](actor, alert_id, **terms) for alert_id in chosen]
