"""Expiry, in steps that are small enough for ingest and toggles to get in between."""

import time
from collections import Counter
from collections.abc import Iterator
from datetime import timedelta

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from evidence.retention.expiring_events import due_seals, expire_seal
from evidence.retention.expiring_summaries import expire_summaries
from evidence.retention.models import Retention
from evidence.retention.queries import current_retention, holds_in_force
from evidence.retention.steps import ROWS_PER_STEP, Step, paced
from evidence.retention.verify import CHANGED, PLACED, RELEASED, verify_retention
from ingest.seals.models import Seal, Unsealed
from ingest.seals.verify import TEXT_EXPIRED
from ingest.storage import event_store
from ingest.store.rows import DAY, MICROSECOND
from sandwatch.evidence.seals import SEAL_ACTIONS, micros
from trust.actors import SYSTEM
from trust.audit.expiry import EXPIRED, expire_entries
from trust.audit.log import record
from trust.audit.models import AuditEntry

ROLLUPS_EXPIRED = "retention.rollups_expired"

# The first is what an expired entry has for its action.
_NEVER_EXPIRING = ("", EXPIRED, TEXT_EXPIRED, CHANGED, PLACED, RELEASED)


def expire(seconds: float | None = None) -> Counter[str]:
    """Stop once so many seconds have passed, and count what went, by kind."""
    retention, began, counts = current_retention(), time.monotonic(), Counter[str]()
    verify_retention()
    for kind, count in _steps(retention):
        counts[kind] += count
        if seconds is not None and time.monotonic() - began > seconds:
            break
    return counts


def _steps(retention: Retention) -> Iterator[Step]:
    for number in due_seals(retention):
        yield from expire_seal(number, retention)
    yield from _rollups(retention)
    yield from expire_summaries(retention.limit("rollups"))
    yield from _audit_entries(retention)
    event_store().release_space(retention.limit("events"))


def _rollups(retention: Retention) -> Iterator[Step]:
    store, limit = event_store(), retention.limit("rollups")
    for tenant, day in store.rollup_days(limit):
        last = day + timedelta(days=1) - MICROSECOND
        holds = [hold for hold in holds_in_force() if hold.tenant in ("", tenant)]
        # Totals come from rollups, and would miss any event that outlived them.
        same_day = {"tenant": tenant, "last__range": (micros(day), micros(day) + DAY - 1)}
        if any(hold.overlaps(day, last) for hold in holds) or any(
            model.objects.filter(**same_day).exists() for model in (Unsealed, Seal)
        ):
            continue
        with transaction.atomic():
            record(SYSTEM, ROLLUPS_EXPIRED, day.date().isoformat(), tenant=tenant)
        count = ROWS_PER_STEP
        while count:
            with paced():
                count = store.expire_rollups(tenant, day, ROWS_PER_STEP)
            yield "rollups", count


def _audit_entries(retention: Retention) -> Iterator[Step]:
    limit = retention.limit("audit")
    while True:
        due = AuditEntry.objects.filter(time__lt=limit).exclude(action__in=_NEVER_EXPIRING)
        due = due.exclude(Exists(Seal.objects.filter(pk=OuterRef("pk"))))
        for hold in holds_in_force():
            # What concerns the whole install concerns each tenant too.
            tenants = hold.tenant and ("", hold.tenant)
            terms = {"tenant__in": tenants, "time__gte": hold.start, "time__lt": hold.end}
            held = Q(pk__gt=0, **{name: value for name, value in terms.items() if value})
            # A spent seal must not outlive the one that says what became of it.
            due = due.filter(~held | Q(action__in=SEAL_ACTIONS))
        ids = list(due.order_by("pk").values_list("pk", flat=True)[:ROWS_PER_STEP])
        if not ids:
            return
        with paced():
            expire_entries(ids, limit)
        yield "audit", len(ids)
