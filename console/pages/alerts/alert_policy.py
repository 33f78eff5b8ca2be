"""What policy adds to an alert's page: a suspect deploy, and alerts that are about policy."""

from datetime import timedelta
from typing import Any

from django.db.models import Q

from console.pages.periods import Period
from console.pages.policy.rollbacks import undo_offer
from console.pages.selections import Selection
from fleet.deploys.models import Deploy
from fleet.deploys.progress import deploy_rollout
from fleet.deploys.queries import list_deploys
from fleet.grants.queries import list_grants
from fleet.runners.queries import list_runners
from ingest.detectors.signals.deny_rate import SIGNAL as DENY_RATE
from runbooks.alerts.models import Alert
from runbooks.policy_alerts.emergencies import SIGNAL as BREAK_GLASS
from runbooks.policy_alerts.roles import SIGNAL as ROLE_CHANGE
from runbooks.policy_alerts.runners import SIGNAL as RUNNER_HEALTH
from trust.actors import Actor

POLICY_SIGNALS = (BREAK_GLASS, ROLE_CHANGE, RUNNER_HEALTH)
# A deploy this long before an alert is a suspect.
_RECENT = timedelta(hours=24)
_MOST = 3


def deploys_around(actor: Actor, alert: Alert) -> list[Deploy]:
    """Newest first: those that may have moved a deny rate, and those made in answer."""
    if alert.signal != DENY_RATE:
        return []
    span = (alert.first_seen_at - _RECENT, alert.last_seen_at)
    applied = list_deploys(actor, fleet=alert.fleet, status=Deploy.Status.APPLIED)
    related = applied.filter(Q(alert_id=alert.pk) | Q(applied_at__range=span))
    return list(related.order_by("-revision")[:_MOST])


def suspect_details(actor: Actor, alert: Alert, deploys: list[Deploy]) -> dict[str, Any]:
    """The undo of the latest deploy or, once someone has rolled back, how far that has come."""
    if not deploys:
        return {}
    latest = deploys[0].reverted_by or deploys[0]
    if latest.is_rollback and latest.requested_at > alert.first_seen_at:
        return {"answer": latest, "answer_rollout": deploy_rollout(actor, latest)}
    return {} if alert.resolved_at else {"undo": undo_offer(actor, latest)}


def policy_details(actor: Actor, alert: Alert) -> dict[str, Any]:
    if alert.signal == BREAK_GLASS:
        return {"grant": list_grants(actor).filter(uid=alert.series.get("grant")).first()}
    if alert.signal == ROLE_CHANGE:
        return {}
    events = Selection(actor, Period.covering(alert.first_seen_at, alert.last_seen_at))
    ailing = [
        (runner, events.having(**alert.series, runner=runner.name))
        for runner in list_runners(actor)
        if runner.fleet == alert.fleet and (runner.error or runner.not_enforcing)
    ]
    return {"ailing": ailing}
