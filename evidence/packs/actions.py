"""Asking for packs, fetching them and letting them expire. Each is on record."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.http import StreamingHttpResponse
from django.utils import timezone

from evidence.packs import keeping
from evidence.packs.drafts import draft_pack
from evidence.packs.models import Pack
from evidence.packs.queries import get_pack
from trust.actors import SYSTEM, Actor
from trust.audit.log import record
from trust.errors import Busy, Conflict

MAX_UNFINISHED = 5


def request_pack(
    actor: Actor,
    *,
    start: datetime | None = None,
    end: datetime | None = None,
    tenant: str = "",
    incident: int | None = None,
    grant: int | None = None,
    sample: Sequence[str] = (),
    events: bool = False,
    by_caller: bool = False,
) -> Pack:
    """For a period, an alert, a grant, or a `sample` of the period's changes.

    A worker builds it, unless `by_caller`.
    """
    pack = draft_pack(actor, start, end, tenant, incident, grant, sample)
    pack.requested_by, pack.events = actor.label, events or pack.kind == Pack.Kind.GRANT
    with transaction.atomic():
        if by_caller:
            pack.status = Pack.Status.RUNNING
        elif _unfinished(actor) >= MAX_UNFINISHED:
            raise Busy(f"You have {MAX_UNFINISHED} packs in the making; wait for one to finish.")
        pack.save()
        terms = {name: getattr(pack, name) for name in ("start", "end", "references", "events")}
        audit(actor, "requested", pack, **terms)
    return pack


def download_pack(actor: Actor, pack_id: int) -> StreamingHttpResponse:
    pack = get_pack(actor, pack_id)
    if pack.expires_at and pack.expires_at <= timezone.now():
        raise Conflict(f"Pack {pack.pk} has expired; export it again.")
    if pack.status != Pack.Status.READY:
        raise Conflict(f"Pack {pack.pk} cannot be downloaded: it is {pack.status}.")
    chunks = keeping.contents(pack)
    with transaction.atomic():
        audit(actor, "downloaded", pack, sha256=pack.sha256)
    headers = {
        "Content-Disposition": f'attachment; filename="{pack.filename}"',
        "Content-Length": str(pack.size),
    }
    return StreamingHttpResponse(chunks, content_type="application/zip", headers=headers)


def expire_packs() -> None:
    now = timezone.now()
    for pack in Pack.objects.filter(status=Pack.Status.READY, expires_at__lte=now):
        pack.file.unlink(missing_ok=True)
        with transaction.atomic():
            if Pack.objects.filter(pk=pack.pk, status=pack.status).update(status="expired"):
                audit(SYSTEM, "expired", pack)
    keeping.clear_out()


def audit(actor: Actor, verb: str, pack: Pack, **details: object) -> None:
    record(actor, f"pack.{verb}", pack.title, tenant=pack.tenant, id=pack.pk, **details)


def _unfinished(actor: Actor) -> int:
    unfinished = (Pack.Status.WAITING, Pack.Status.RUNNING)
    return Pack.objects.filter(requested_by=actor.label, status__in=unfinished).count()
