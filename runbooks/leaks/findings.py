"""What an alert says about its credentials."""

from collections.abc import Sequence

from django.db.models import Count, Max, Min, Q, QuerySet, Sum

from ingest.credentials.entries import Entry
from ingest.credentials.models import Credential, Sighting
from ingest.credentials.queries import list_credentials
from ingest.detectors.findings import Finding, Span
from sandwatch.plurals import counted
from trust.actors import SYSTEM

SIGNAL = "secret_leak"


def describe(key: str, tenant: str, members: QuerySet[Credential] | Sequence[int]) -> Finding:
    totals = Sighting.objects.filter(credential__in=members).aggregate(
        credentials=Count("credential", distinct=True),
        escaped=Count("credential", distinct=True, filter=Q(left=True)),
        urgent=Count("credential", filter=Q(credential__urgent=True)),
        total=Sum("events"),
        first=Min("first_seen_at"),
        last=Max("last_seen_at"),
    )
    count, left = totals["credentials"], totals["escaped"]
    if count == 1:
        entry = Entry.of(list_credentials(SYSTEM).get(pk__in=members))
        title, culprit = _title(entry), {"fingerprint": entry.credential.fingerprint}
    else:
        title = f"{count:,} credentials that leaked together need rotating"
        if left:
            title += f"; {counted(left, 'was', 'were')} in traffic that was allowed out"
        culprit = {}
    return Finding(
        signal=SIGNAL,
        key=key,
        severity="page" if totals["urgent"] else "ticket",
        title=title,
        tenant=tenant,
        span=Span(totals["first"], totals["last"]),
        count=totals["total"],
        culprit=culprit,
        figures={"credentials": count, "left": left},
    )


def _title(entry: Entry) -> str:
    if entry.credential.reopened:
        where = ", in traffic that was allowed out" if entry.credential.urgent else ""
        return f"{entry.title} was seen again after it was rotated{where}"
    if not entry.left:
        return f"{entry.title} was exposed in a sandbox"
    where = f" to {entry.destinations[0]}" if entry.destinations else ""
    return f"{entry.title} was in traffic that was allowed out{where}"
