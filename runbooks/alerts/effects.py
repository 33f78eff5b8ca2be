"""Whether what was done about an alert has helped. Only events can say so."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.utils import timezone

from fleet.toggles.progress import Rollout
from ingest.detectors.findings import Span, filter_of
from ingest.queries import page_events
from ingest.store.interface import Filter
from ingest.store.rows import FIELDS
from runbooks.alerts.evidence import at_fault, trouble_span, without_toggle_denials
from runbooks.alerts.models import FindingRecord
from runbooks.alerts.responses import Responses
from sandwatch.plurals import counted
from trust.actors import Actor
from trust.errors import Unavailable

# Calls under way and uneven clocks explain trouble for this long after a runner confirmed.
GRACE = timedelta(minutes=1)
# With no event for this long, nothing is known of the present.
_SILENCE = timedelta(minutes=2)


@dataclass(frozen=True)
class Effect:
    state: Literal["recovered", "stopped", "too_early", "unconfirmed", "not_helped", "not_measured"]
    sentence: str


def effect_of(actor: Actor, responses: Responses) -> Effect | None:
    """None while nothing has been done and nothing has changed, and once it is resolved."""
    alert = responses.alert
    done = [
        ("toggle", t.created_at, spread) for t, spread in responses.in_force if t.reaches_runners
    ]
    if responses.rollback:
        deploy, spread = responses.rollback
        done.append(("rollback", deploy.applied_at or deploy.requested_at, spread))
    if alert.resolved_at or not (done or alert.recovered_at):
        return None
    try:
        if done:
            return _after(actor, responses, *max(done, key=lambda each: each[1]))
        return _standing(actor, responses, "by itself")
    except Unavailable:
        return Effect("not_measured", "Events cannot be read just now.")


def _after(actor: Actor, responses: Responses, what: str, at: datetime, spread: Rollout) -> Effect:
    confirmed = [r.when for r in spread.runners if r.state == "confirmed" and r.when]
    since = (max([at, *confirmed]) if spread.complete else at) + GRACE
    some = (
        f"only {spread.confirmed:,} of {spread.total:,} runners"
        if spread.confirmed
        else "no runner"
    )
    lag = "" if spread.complete else f"{some} confirmed it"
    if any(_goes_on(actor, finding, since) for finding in responses.findings):
        why = f", and {lag}." if lag else ", though every runner confirmed it. Try a wider toggle."
        return Effect("not_helped", f"The trouble went on after the {what}{why}")
    if lag and not responses.alert.recovered_at:
        return Effect("unconfirmed", f"The {what} cannot be relied on yet: {lag}.")
    if timezone.now() < since and not responses.alert.recovered_at:
        return Effect("too_early", f"Whether the {what} helped shows in about a minute.")
    return _standing(actor, responses, f"after the {what}")


def _standing(actor: Actor, responses: Responses, how: str) -> Effect:
    alert, now = responses.alert, timezone.now()
    scope = {"fleet": [alert.fleet]} if alert.fleet else {}
    if not page_events(actor, Filter(now - _SILENCE, now + GRACE, scope), limit=1).events:
        return Effect("not_measured", "Events have stopped, and silence is not recovery.")
    if alert.recovered_at:
        return Effect("recovered", f"The signal returned to normal {how}, and events still arrive.")
    if all(finding.adds for finding in responses.findings):
        return Effect("stopped", f"No more of it got through {how}, and events still arrive.")
    if (leading := responses.findings[0]).recovered_at:
        rest = sum(not (each.adds or each.recovered_at) for each in responses.findings)
        others = counted(rest, "other finding is", "other findings are")
        return Effect("too_early", f"{leading.signal_label} is normal again, but {others} not yet.")
    return Effect("too_early", "The signal has not yet been measured as normal.")


def _goes_on(actor: Actor, finding: FindingRecord, since: datetime) -> bool:
    if finding.last_seen_at <= since or finding.recovered_at:
        return False
    # A window's span is known only to the minute, and refused attempts lengthen a sighting's.
    culprit = {name: value for name, value in finding.culprit.items() if name in FIELDS}
    series = {**({} if finding.adds else culprit), **at_fault(finding)}
    where = filter_of(series, Span(since, trouble_span(finding).end))
    return bool(page_events(actor, without_toggle_denials(where), limit=1).events)
