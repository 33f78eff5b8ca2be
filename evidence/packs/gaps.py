"""What a pack does not show, stated by the pack."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime, timedelta

import msgspec
from msgspec import Struct

from evidence.packs.accounts import altered_accounts
from evidence.packs.selection import Selection
from evidence.packs.silences import HOUR, Key, Silences
from evidence.retention.expiring import ROLLUPS_EXPIRED
from evidence.retention.verify import verify_retention
from evidence.reviews.verify import altered_reviews
from fleet.deploys.queries import latest_deploy
from ingest.detectors.findings import Span
from ingest.seals.verify import text_expired_before
from ingest.senders import list_senders
from ingest.storage import event_store
from ingest.store.interface import Filter
from ingest.streams.models import Stream
from runbooks.detection.coverage import coverage
from sandwatch.events import EVENTS_DROPPED, dropped_by
from sandwatch.evidence.seals import RESEALED, Statement
from trust.audit.expiry import expired_before
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry
from trust.audit.verify import BrokenLog, verify_log
from trust.scope import EVERYTHING

_DAY = timedelta(days=1)


class Gap(Struct, frozen=True):
    kind: str
    subject: str
    detail: str
    start: datetime | None = None
    end: datetime | None = None
    count: int | None = None


def gaps(chosen: Selection, events: Counter[str]) -> Iterator[Gap]:
    """The gravest first. `events` is what the writing of the events counted."""
    yield from _faults(chosen, events)
    yield from _expired(chosen)
    silences = Silences(chosen)
    for (fleet, runner), start, end in silences:
        yield Gap("silent_runner", f"{fleet}/{runner}", "It sent no events.", start, end)
    yield from _lost(chosen, silences.heard)
    yield from _left_out(chosen)


def _faults(chosen: Selection, events: Counter[str]) -> Iterator[Gap]:
    try:
        verify_log()
        if not chosen.tenant:
            verify_retention()
    except BrokenLog as error:
        yield Gap("integrity", "audit log", str(error))
    if count := events["missing"]:
        yield Gap("integrity", "events", "Sealed events were changed or removed.", count=count)
    for person in altered_accounts(chosen.tenant):
        yield Gap("integrity", person, "The account is not as the audit log has it.")
    for number in altered_reviews(chosen.scope):
        yield Gap("integrity", f"review-{number}", "It is not as the log says that it was signed.")
    for change in chosen.changes:
        if change.reconciled == "no":
            yield Gap("unreconciled", change.reference, f"{'; '.join(change.differences)}.")
    if count := events["unsealed"]:
        detail = "Left out, as no seal covers them: they were still arriving, or tampered with."
        yield Gap("unsealed_events", "events", detail, count=count)


def _expired(chosen: Selection) -> Iterator[Gap]:
    own = AuditEntry.objects.filter(**chosen.scope.lookup())
    days = Counter[datetime]()
    for entry in every_entry(own.filter(action=RESEALED)):
        try:
            said = msgspec.convert(details_of(entry), Statement)
        except msgspec.ValidationError:
            continue
        if said.cause == "expiry" and said.first < chosen.end and said.last >= chosen.start:
            days[said.first.replace(hour=0, minute=0, second=0, microsecond=0)] += said.changed
    for day, count in sorted(days.items()):
        yield Gap("expired", "events", "Events of this day have expired.", day, day + _DAY, count)
    latest = own.filter(action=ROLLUPS_EXPIRED).order_by("target").last()
    limits = {
        "excerpts": text_expired_before(),
        "rollups": datetime.fromisoformat(f"{latest.target}T00:00Z") + _DAY if latest else None,
        "audit entries": expired_before(),
    }
    for subject, limit in limits.items():
        if limit and chosen.start < limit:
            detail = "Those of this time have expired, unless something kept them."
            yield Gap("expired", subject, detail, chosen.start, min(limit, chosen.end))


def _lost(chosen: Selection, heard: set[Key]) -> Iterator[Gap]:
    """A runner numbers all its tenants' events together, so a tenant is told no counts."""
    streams = Stream.objects.filter(first_at__lt=chosen.end + _DAY, last_at__gte=chosen.start)
    numbered = set()
    for stream in streams.filter(numbered__gt=0).order_by("fleet", "runner", "first_at").iterator():
        numbered.add(key := (stream.fleet, stream.runner))
        if stream.missing and key in heard:
            detail = "Numbers are missing from one run of its process, not only in this period."
            count = None if chosen.tenant else stream.missing
            yield Gap("sequence_gap", "/".join(key), detail, stream.first_at, stream.last_at, count)
    if unnumbered := heard - numbered:
        detail = "Their events carry no sequence numbers, so a loss would not show."
        yield Gap("not_measured", "runners", detail, count=len(unnumbered))
    store, span = event_store(), (chosen.start, chosen.end)
    reports = Filter(*span, {"type": ["other"], "reason": [EVENTS_DROPPED]})
    for event, _, _ in store.scan(EVERYTHING, reports):
        key, is_own = (event.fleet, event.runner), chosen.scope.covers(event.tenant)
        if is_own or (not event.tenant and key in heard):
            detail, count = "It reported that it had to drop events.", dropped_by(event)
            ends = (event.time, event.time)
            yield Gap("dropped_events", "/".join(key), detail, *ends, count if is_own else None)
    senders = {sender.sender for sender in list_senders(chosen.scope)}
    for each in store.rejected(*span):
        is_own = chosen.scope.covers(each.tenant)
        if is_own or (not each.tenant and each.sender in senders):
            detail, ends = "Records were turned away on arrival.", (each.hour, each.hour + HOUR)
            yield Gap(
                "rejected_records", each.sender, detail, *ends, each.records if is_own else None
            )


def _left_out(chosen: Selection) -> Iterator[Gap]:
    if chosen.end > (now := chosen.began):
        yield Gap("left_out", "period", "It had not ended when the pack was made.", now, chosen.end)
    if not chosen.pack.events:
        yield Gap("left_out", "events", "They were not asked for.")
    applied = chosen.deploys.exclude(applied_at=None)
    if count := sum(deploy != latest_deploy(deploy.fleet_id) for deploy in applied):
        detail = "Runners' answers are kept only for the deploy that is in force."
        yield Gap("left_out", "confirmations of earlier deploys", detail, count=count)
    if chosen.tenant:
        detail = (
            "What may speak of other tenants is withheld: its audit entries, alerts, toggles, "
            "grants and reviews, and the text of bundles, changelogs, deploys and approvals."
        )
        yield Gap("left_out", "records of the whole install", detail)
        return
    for each in coverage(chosen.reader, Span(chosen.start, chosen.end)) if chosen.is_period else ():
        if not each.measures:
            detail = f"At the end of the period it was {each.state}: {each.detail or 'by choice'}."
            yield Gap("not_measured", f"{each.fleet}/{each.detector}", detail.replace("`", ""))
