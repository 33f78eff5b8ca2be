from datetime import datetime

from django.conf import settings
from msgspec import Struct

from evidence.checkpoints.models import Dispatch
from ingest.seals.models import Seal, Unsealed
from runbooks.notifications.models import Channel
from trust import keys
from trust.actors import Actor, Right
from trust.audit.models import AuditHead
from trust.rotation import fingerprint


class Integrity(Struct, kw_only=True):
    """How far the proofs reach. It is no verification: `sandwatch audit verify` is."""

    root_key: str
    signing_key: str
    entries: int
    # The channels that take checkpoints, and the schedule.
    channels: int
    minutes_between: int
    sent_at: datetime | None
    next_at: datetime | None
    sealed_at: datetime | None
    unsealed_since: datetime | None


def integrity(actor: Actor) -> Integrity:
    actor.require(Right.READ_AUDIT)
    last, own = Dispatch.objects.first(), actor.scope.lookup()
    seals = Seal.objects.filter(**own).order_by("pk").values_list("sealed_at", flat=True)
    waiting = Unsealed.objects.filter(**own).order_by("pk").values_list("created_at", flat=True)
    return Integrity(
        root_key=keys.root_hash(),
        signing_key=fingerprint("checkpoint"),
        entries=(AuditHead.objects.first() or AuditHead()).size,
        channels=sum("checkpoints" in c.topics and c.covers("") for c in Channel.objects.all()),
        minutes_between=settings.CHECKPOINT_MINUTES,
        sent_at=last.time if last and last.channels else None,
        next_at=last.next_at if last else None,
        sealed_at=seals.last(),
        unsealed_since=waiting.first(),
    )
