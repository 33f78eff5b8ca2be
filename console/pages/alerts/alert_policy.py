"""The page of an alert that is about policy, and not about events."""

from typing import Any

from console.pages.periods import Period
from console.pages.selections import Selection
from fleet.grants.queries import list_grants
from fleet.runners.queries import list_runners
from runbooks.alerts.models import Alert
from runbooks.policy_alerts.emergencies import SIGNAL as BREAK_GLASS
from runbooks.policy_alerts.roles import SIGNAL as ROLE_CHANGE
from runbooks.policy_alerts.runners import SIGNAL as RUNNER_HEALTH
from runbooks.policy_alerts.tokens import SIGNAL as TOKEN_EXPIRY
from trust.actors import Actor

POLICY_SIGNALS = (BREAK_GLASS, ROLE_CHANGE, RUNNER_HEALTH, TOKEN_EXPIRY)


def policy_details(actor: Actor, alert: Alert) -> dict[str, Any]:
    if alert.signal == BREAK_GLASS:
        return {"grant": list_grants(actor).filter(uid=alert.series.get("grant")).first()}
    if alert.signal in (ROLE_CHANGE, TOKEN_EXPIRY):
        return {}
    events = Selection(actor, Period.covering(alert.first_seen_at, alert.last_seen_at))
    ailing = [
        (runner, events.having(**alert.series, runner=runner.name))
        for runner in list_runners(actor)
        if runner.fleet == alert.fleet and (runner.error or runner.not_enforcing)
    ]
    return {"ailing": ailing}
