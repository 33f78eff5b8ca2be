"""Break-glass, exceptions, alerts, probes, reviews and retention."""

from collections.abc import Iterator, Mapping

from django.db.models import Q, QuerySet

from evidence.packs.reconciling import reference_of
from evidence.packs.selection import Selection
from evidence.packs.tables import Table, table
from evidence.retention.models import Hold
from evidence.retention.queries import current_retention
from evidence.reviews.documents import as_pdf
from evidence.reviews.models import Review
from evidence.reviews.queries import record_of, signed_reviews
from fleet.grants.models import Grant
from fleet.reviews.models import ExceptionRecord
from ingest.storage import event_store
from ingest.store.interface import Filter
from runbooks.alerts.models import TimelineEntry
from sandwatch.events import StoredEvent
from trust.audit.models import AuditEntry
from trust.audit.queries import details_of, every_entry

_Row = tuple[object, Mapping[str, object]]


def response_tables(chosen: Selection) -> Iterator[Table]:
    yield table(
        "grants",
        "reference uid kind description status reason fleet tenant user session tools hosts "
        "minutes emergency requested_by requested_at approved_by approval_reason started_at "
        "expires_at revoked_by revoked_at revoke_reason",
        ((grant, {"reference": reference_of(grant)}) for grant in chosen.grants.iterator()),
    )
    yield _events("grant_events", chosen, chosen.under_grants())
    yield table(
        "grant_actions",
        "grant entry time actor action target",
        (row for grant in chosen.grants for row in _holders_actions(chosen, grant)),
    )
    yield table(
        "exceptions",
        "reference kind subject summary tenant actor created_at "
        "outcome reviewed_by reviewed_at note",
        ((each, {"reference": reference_of(each)}) for each in _exceptions(chosen).iterator()),
    )
    yield table(
        "alerts",
        "reference signal detector severity status title fleet tenant count first_seen_at "
        "last_seen_at opened_at acknowledged_at owner resolved_at resolution merged_into_id",
        ((alert, {"reference": f"alert-{alert.pk}"}) for alert in chosen.alerts.iterator()),
    )
    timeline = TimelineEntry.objects.filter(alert__in=chosen.alerts).order_by("alert", "id")
    yield table(
        "alert_timeline",
        "alert time actor kind text",
        ((entry, {"alert": f"alert-{entry.alert_id}"}) for entry in timeline.iterator()),
    )
    _cite(chosen, "alert.", set(chosen.alerts.values_list("pk", flat=True)))
    if chosen.is_period:
        yield _events("probes", chosen, Filter(chosen.start, chosen.end, {"type": ["probe"]}))
        yield table(
            "reviews",
            "file kind title tenant fleet start end signed_by signed_at sha256",
            ((review, {"file": f"reviews/{review.pk}.pdf"}) for review in _reviews(chosen)),
        )
        days = current_retention().days.items()
        yield Table("retention", ("kind", "days"), ({"kind": k, "days": n} for k, n in days))
        yield table(
            "holds",
            "id tenant start end reason placed_by placed_at released_by released_at release_reason",
            ((hold, {}) for hold in Hold.objects.filter(**chosen.scope.lookup()).order_by("id")),
        )


def review_files(chosen: Selection) -> Iterator[tuple[str, bytes | str]]:
    if chosen.is_period:
        for review in _reviews(chosen):
            yield f"reviews/{review.pk}.json", review.frozen
            yield f"reviews/{review.pk}.pdf", as_pdf(record_of(review))
        _cite(chosen, "review.signed", {review.pk for review in _reviews(chosen)})


def _reviews(chosen: Selection) -> Iterator[Review]:
    return signed_reviews(chosen.reader, chosen.start, chosen.end).iterator(10)


def _events(name: str, chosen: Selection, where: Filter) -> Table:
    events = (record.event for record in event_store().scan(chosen.scope, where))
    return Table(name, StoredEvent.__struct_fields__, events)


def _holders_actions(chosen: Selection, grant: Grant) -> Iterator[_Row]:
    if grant.started_at:
        own = AuditEntry.objects.filter(actor=grant.requested_by, **chosen.scope.lookup())
        for entry in every_entry(own.filter(time__range=(grant.started_at, grant.ends_at))):
            chosen.cited.add(entry.pk)
            yield entry, {"grant": reference_of(grant), "entry": entry.pk}


def _exceptions(chosen: Selection) -> QuerySet[ExceptionRecord]:
    kinds = ExceptionRecord.Kind
    toggles = [str(number) for number in chosen.toggles.values_list("pk", flat=True)]
    wanted = (
        Q(deploy__in=chosen.deploys.values("pk"))
        | Q(grant__in=chosen.grants.values("pk"))
        | Q(kind__in=(kinds.TOGGLE_LIFTED, kinds.AUTO_CONTAINMENT), subject__in=toggles)
    )
    if chosen.is_period:
        wanted |= chosen.during("created_at") | chosen.during("reviewed_at")
    return ExceptionRecord.objects.filter(wanted, **chosen.scope.lookup()).order_by("id")


def _cite(chosen: Selection, action: str, ids: set[int]) -> None:
    if ids:
        entries = every_entry(AuditEntry.objects.filter(action__startswith=action))
        chosen.cited.update(entry.pk for entry in entries if details_of(entry).get("id") in ids)
