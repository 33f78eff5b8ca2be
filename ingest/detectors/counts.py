"""Readings for rules of the form "so many of these events in five minutes"."""

from ingest.detectors.culprits import CALLERS_FIRST, Candidates, find_culprit
from ingest.detectors.findings import Reading, Series, Span, filter_of
from ingest.detectors.interface import Context
from ingest.detectors.windows import MINUTE, by_minute, unhandled
from ingest.store.interface import EventStore, total
from sandwatch.plurals import counted
from trust.scope import EVERYTHING


def read_count(
    store: EventStore,
    whole: Span,
    context: Context,
    *,
    key: str,
    series: Series,
    words: str,
    ticket_at: float,
    page_at: float = float("inf"),
    candidates: Candidates = CALLERS_FIRST,
) -> Reading:
    """`words` follow the count in the sentence."""
    known = context.surroundings
    window = unhandled(by_minute(whole), known.handled_until.get(key), MINUTE)
    where = filter_of({**series, "fleet": context.fleet}, window)
    groups = store.aggregate(EVERYTHING, where, bucket=MINUTE)
    if (count := total(groups).events) < min(ticket_at, page_at):
        fleet = filter_of({"fleet": context.fleet}, window)
        return Reading(
            key, calm=key in known.open_series and bool(store.aggregate(EVERYTHING, fleet))
        )
    minutes = [group.bucket for group in groups if group.bucket]
    culprit = find_culprit(store, where, candidates)
    tenants = where.equals.get("tenant", ())
    finding = context.finding(
        key=key,
        severity="page" if count >= page_at else "ticket",
        title=f"{counted(count, 'event')} {words} in 5 minutes"
        + (f"; {culprit.clause}" if culprit.fields else ""),
        tenant=tenants[0] if len(tenants) == 1 else "",
        span=Span(min(minutes), max(minutes) + MINUTE),
        count=count,
        series=series,
        culprit=culprit.fields,
    )
    return Reading(key, finding)
