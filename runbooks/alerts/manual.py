"""Alerts that a person opens, about any events."""

import uuid
from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from ingest.detectors.findings import MAX_SAMPLES, Finding, Sample, Series, Span, filter_of
from ingest.filters import checked_series
from ingest.queries import aggregate_events, page_events
from ingest.store.interface import total
from runbooks.alerts.models import Alert
from runbooks.alerts.raising import open_for
from runbooks.alerts.records import new_record
from runbooks.causes.assessment import SAMPLE_SIZE, Assessment, traits_of
from trust.actors import Actor, Right
from trust.errors import Invalid
from trust.text import checked_name, redacted_note

SIGNAL = "manual"
_FIRST_YEAR = 1970


def open_alert(actor: Actor, *, title: str, severity: str, series: Series, span: Span) -> Alert:
    actor.require(Right.RESPOND)
    if not (title := " ".join(redacted_note("title", title).split())):
        raise Invalid("Say in a sentence what is wrong.")
    if severity not in Alert.Severity.values:
        raise Invalid("The severity is page or ticket.")
    if span.start >= span.end:
        raise Invalid("`from` must be earlier than `to`.")
    if span.start.year < _FIRST_YEAR:
        raise Invalid(f"Choose a period that begins in {_FIRST_YEAR} or later.")
    series = checked_series(series)
    if actor.scope.tenants is not None and "tenant" not in series:
        series["tenant"] = sorted(actor.scope.tenants)
    where = filter_of(series, span)
    tenant, fleet = (_sole(where.equals.get(name, ())) for name in ("tenant", "fleet"))
    if not actor.scope.covers(tenant):
        raise Invalid("Filter the events to one of your tenants first.")
    events = page_events(actor, where, limit=SAMPLE_SIZE).events
    last_seen = min(events[0].time if events else span.end, timezone.now())
    finding = Finding(
        signal=SIGNAL,
        key=f"{SIGNAL}:{uuid.uuid4().hex}",
        severity="page" if severity == "page" else "ticket",
        title=title,
        fleet=fleet and checked_name("fleet", fleet),
        tenant=tenant,
        span=Span(min(span.start, last_seen), last_seen),
        count=total(aggregate_events(actor, where)).events,
        series=series,
        adds=True,
    )
    assessment = Assessment(traits_of(events), [Sample.of(each) for each in events[:MAX_SAMPLES]])
    with transaction.atomic():
        return open_for(actor, new_record(finding, assessment))


def _sole(values: Sequence[str]) -> str:
    return values[0] if len(values) == 1 else ""
