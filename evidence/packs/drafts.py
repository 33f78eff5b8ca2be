"""From what someone asks for to what the pack is about."""

from collections.abc import Sequence
from datetime import UTC, datetime, time, timedelta

from django.utils import timezone

from evidence.packs.changes import list_changes
from evidence.packs.models import Pack
from evidence.packs.queries import tenant_for
from evidence.retention.keeping import MARGIN
from fleet.grants.queries import get_grant
from runbooks.alerts.queries import get_alert
from sandwatch.plurals import counted
from trust.actors import Actor, Right
from trust.errors import Invalid
from trust.text import redacted_note

MAX_SAMPLE = 500

_EARLIEST, _LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
_SECOND = timedelta(seconds=1)


def draft_pack(
    actor: Actor,
    start: datetime | None,
    end: datetime | None,
    tenant: str,
    incident: int | None,
    grant: int | None,
    sample: Sequence[str],
) -> Pack:
    actor.require(Right.READ_AUDIT)
    tenant = redacted_note("tenant", tenant)
    asked = [incident is not None, grant is not None, bool(start or end or sample)]
    if sum(asked) != 1:
        raise Invalid("Ask for one of a period, an incident and a grant.")
    if incident is not None:
        pack, owner = _incident(actor, incident)
    elif grant is not None:
        pack, owner = _grant(actor, grant)
    else:
        pack, owner = _period(start, end), tenant
    if tenant not in ("", owner):
        raise Invalid(f"{pack.title} is not tenant {tenant}'s alone.")
    pack.tenant = tenant_for(actor, tenant if actor.scope.covers("") else owner)
    if sample:
        pack.kind, pack.references = Pack.Kind.SAMPLE, _picked(actor, pack, sample)
        count = len(pack.references)
        pack.title = f"Sample of {counted(count, 'change')}, {pack.title}"
    if pack.tenant:
        pack.title += f", tenant {pack.tenant}"
    return pack


def checked_period(start: datetime | None, end: datetime | None) -> tuple[datetime, datetime]:
    if not (start and end):
        raise Invalid("A period needs both its start and its end.")
    if not _EARLIEST <= start < end <= _LATEST:
        raise Invalid("A period starts before it ends, between the years 1970 and 2200.")
    return start.astimezone(UTC), end.astimezone(UTC)


def _period(start: datetime | None, end: datetime | None) -> Pack:
    start, end = checked_period(start, end)
    title = f"{start:%Y-%m-%d %H:%M} to {end:%Y-%m-%d %H:%M} UTC"
    if start.time() == end.time() == time():
        title = f"{start:%Y-%m-%d} through {end - _SECOND:%Y-%m-%d}, UTC"
    return Pack(kind=Pack.Kind.PERIOD, title=title, start=start, end=end)


def _incident(actor: Actor, alert_id: int) -> tuple[Pack, str]:
    alert = get_alert(actor, alert_id)
    alert = get_alert(actor, alert.merged_into_id) if alert.merged_into_id else alert
    ended = max(alert.last_seen_at, alert.resolved_at or timezone.now())
    pack = Pack(kind=Pack.Kind.INCIDENT, references=[f"alert-{alert.pk}"])
    pack.start, pack.end = min(alert.first_seen_at, alert.opened_at) - MARGIN, ended + _SECOND
    pack.title = f"Incident {alert.pk}"
    return pack, alert.tenant


def _grant(actor: Actor, grant_id: int) -> tuple[Pack, str]:
    grant = get_grant(actor, grant_id)
    ended = min(grant.ends_at or timezone.now(), timezone.now())
    pack = Pack(kind=Pack.Kind.GRANT, references=[f"grant-{grant.pk}"])
    pack.start, pack.end = grant.requested_at, ended + _SECOND
    pack.title = f"Break-glass grant {grant.pk}"
    return pack, grant.tenant


def _picked(actor: Actor, pack: Pack, sample: Sequence[str]) -> list[str]:
    if len(sample) > MAX_SAMPLE:
        raise Invalid(f"Pick at most {MAX_SAMPLE} rows for one pack.")
    changes = list_changes(actor, pack.start, pack.end, pack.tenant)
    known = {name for each in changes for name in (str(each.number), each.reference)}
    if unknown := [name for name in sample if name not in known]:
        name = redacted_note("row", unknown[0][:100])
        raise Invalid(f"{name} is not one of the {len(changes):,} changes of this period.")
    return [each.reference for each in changes if {str(each.number), each.reference} & {*sample}]
