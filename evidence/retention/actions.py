"""Keeping more takes one person. Keeping less is an exception for a second to review."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from evidence.retention.models import FEWEST_DAYS, MOST_DAYS, Hold, Retention
from evidence.retention.queries import list_holds
from evidence.retention.verify import CHANGED, PLACED, RELEASED, span_of
from fleet.reviews.actions import record_exception
from fleet.reviews.models import ExceptionRecord
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Invalid, NotFound
from trust.text import redacted_note

_SHORTENED = ExceptionRecord.Kind.RETENTION_SHORTENED


@transaction.atomic
def set_retention(actor: Actor, *, reason: str = "", **days: int) -> Retention:
    """`days` is by kind; a kind that is left out stays as it is."""
    actor.require(Right.ADMINISTER, tenant="")
    reason = redacted_note("reason", reason)
    retention, _ = Retention.objects.select_for_update().get_or_create(pk=1)
    before = retention.days
    after = _checked(before | days)
    changes = {
        k: f"{k} from {before[k]} to {after[k]} days" for k in after if after[k] != before[k]
    }
    if not changes:
        return retention
    if shortened := [words for kind, words in changes.items() if after[kind] < before[kind]]:
        if not reason:
            raise Invalid("Give a reason for keeping less.")
        summary = f"Retention of {', '.join(shortened)}: {reason}"
        record_exception(actor, _SHORTENED, "retention", summary)
    retention = Retention(pk=1, **after)
    retention.save()
    record(actor, CHANGED, ", ".join(changes.values()), days=after, reason=reason)
    return retention


@transaction.atomic
def place_hold(
    actor: Actor,
    *,
    reason: str,
    tenant: str = "",
    start: datetime | None = None,
    end: datetime | None = None,
) -> Hold:
    actor.require(Right.ADMINISTER, tenant="")
    hold = Hold(tenant=redacted_note("tenant", tenant), start=start, end=end, placed_by=actor.label)
    hold.reason = redacted_note("reason", reason)
    if not hold.reason:
        raise Invalid("Give a reason for the hold, such as the matter that it is for.")
    if start and end and start >= end:
        raise Invalid("`from` must be earlier than `to`.")
    hold.save()
    span = span_of(hold)
    record(actor, PLACED, str(hold), tenant=hold.tenant, id=hold.pk, span=span, reason=hold.reason)
    return hold


@transaction.atomic
def release_hold(actor: Actor, hold_id: int, *, reason: str) -> Hold:
    actor.require(Right.ADMINISTER, tenant="")
    hold = list_holds(actor).select_for_update().filter(pk=hold_id).first()
    if hold is None:
        raise NotFound(f"There is no hold {hold_id}.")
    if hold.released_at:
        return hold
    if not (reason := redacted_note("reason", reason)):
        raise Invalid("Give a reason for the release.")
    hold.released_by, hold.released_at, hold.release_reason = actor.label, timezone.now(), reason
    hold.save()
    summary = f"Released legal hold {hold.pk} ({hold}): {reason}"
    record_exception(actor, _SHORTENED, f"hold {hold.pk}", summary, tenant=hold.tenant)
    record(actor, RELEASED, str(hold), tenant=hold.tenant, id=hold.pk, reason=reason)
    return hold


def _checked(days: dict[str, int]) -> dict[str, int]:
    for kind, fewest in FEWEST_DAYS.items():
        if not fewest <= days[kind] <= MOST_DAYS:
            raise Invalid(f"`{kind}` is from {fewest} to {MOST_DAYS:,} days.")
    if not days["excerpts"] <= days["events"] <= days["rollups"]:
        raise Invalid("Excerpts cannot outlive their events, nor events their rollups.")
    return days
