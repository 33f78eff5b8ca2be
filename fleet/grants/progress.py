"""How far a grant, or its end, has come on each runner."""

from fleet.grants.models import Grant
from fleet.runners.queries import runners_serving
from fleet.states.progress import revision_rollout
from fleet.toggles.progress import Rollout
from trust.actors import Actor, Right
from trust.scope import Scope


def grant_rollout(actor: Actor, grant: Grant) -> Rollout | None:
    """Like a toggle's, with `lifted` once it has ended. None unless runners were told of it."""
    actor.require(Right.VIEW, tenant=grant.tenant)
    if grant.kind != Grant.Kind.SANDBOX or grant.started_at is None:
        return None
    scope = Scope.of([grant.tenant]) if grant.tenant else actor.scope
    runners = runners_serving(scope, fleet=grant.fleet)
    changed_at = grant.revoked_at or grant.started_at
    widened = {"tools": grant.tools, "egress": grant.hosts}
    parts = [part for part, additions in widened.items() if additions]
    return revision_rollout(runners, grant.revisions, changed_at, parts=parts, lifted=grant.swept)
