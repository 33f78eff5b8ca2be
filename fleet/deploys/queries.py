"""Deploys, their evidence, and who may approve them."""

import msgspec
from django.db.models import F, QuerySet

from fleet.bundles.queries import authors
from fleet.deploys.models import Deploy
from fleet.deploys.replay import Replay
from fleet.reviews.models import ExceptionRecord
from fleet.reviews.second import refusal_of, require_second_person
from trust.actors import Actor, Right
from trust.errors import NotFound


def list_deploys(
    actor: Actor,
    *,
    fleet: str = "",
    status: str = "",
    flagged: bool = False,
    alert_id: int | None = None,
) -> QuerySet[Deploy]:
    """Newest request first. `status="waiting"` gives the changes that await approval."""
    actor.require(Right.VIEW)
    filters = {"fleet": fleet, "status": status, "alert_id": alert_id}
    deploys = Deploy.objects.filter(**{name: value for name, value in filters.items() if value})
    if flagged:
        deploys = deploys.filter(grant__isnull=False).exclude(
            exception__outcome=ExceptionRecord.Outcome.RATIFIED
        )
        own = deploys.filter(reverted_by__requested_by=F("requested_by"))
        deploys = deploys.filter(reverted_by=None) | own
    related = ("version", "base_version", "approval", "exception", "reverted_by")
    return deploys.select_related(*related).order_by("-id")


def get_deploy(actor: Actor, id: int) -> Deploy:
    if deploy := list_deploys(actor).filter(pk=id).first():
        return deploy
    raise NotFound(f"There is no deploy {id}.")


def latest_deploy(fleet: str) -> Deploy | None:
    """The one that is in force."""
    return Deploy.objects.applied().filter(fleet=fleet).first()


def recorded_replay(actor: Actor, deploy: Deploy) -> Replay | None:
    """The replay put before the approver. None if it needed none, or the actor is limited."""
    actor.require(Right.VIEW)
    if deploy.replay_record is None or not actor.scope.covers(""):
        return None
    return msgspec.convert(deploy.replay_record, Replay)


def require_approver(actor: Actor, deploy: Deploy) -> None:
    refusal = "asked for this deploy, so someone else must approve it"
    require_second_person(actor, [deploy.requested_by], tenant="", refusal=refusal)
    # A change of mode alone is nobody's writing.
    if deploy.version and deploy.version != deploy.base_version:
        refusal = "wrote or pushed this change, so someone else must approve it"
        writers = authors(deploy.version, deploy.base_version)
        require_second_person(actor, writers, tenant="", refusal=refusal)


def why_not_approve(actor: Actor, deploy: Deploy) -> str:
    """Why the actor cannot approve it; "" if they can."""
    return refusal_of(lambda: require_approver(actor, deploy))
