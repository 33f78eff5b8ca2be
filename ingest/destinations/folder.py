"""Keeps the destinations' rows up with events."""

from collections.abc import Sequence

from ingest.destinations.models import Destination
from ingest.detectors.sightings import grouped, when
from ingest.hosts import domain_of
from ingest.upserts import upsert
from sandwatch.events import StoredEvent

_FIELDS = ("tenant", "domain", "first_seen_at", "last_seen_at")


def fold_destinations(events: Sequence[StoredEvent]) -> None:
    named = (event for event in events if event.destination)
    visits = grouped(named, lambda event: (event.tenant, domain_of(event.destination)))
    if not visits:
        return
    times = {key: [when(event) for event in group] for key, group in visits.items()}
    known = Destination.objects.filter(domain__in={domain for _, domain in visits})
    for tenant, domain, *ends in known.values_list(*_FIELDS):
        times.get((tenant, domain), []).extend(ends)
    rows = ((*key, min(each), max(each)) for key, each in times.items())
    upsert(Destination, _FIELDS, rows, key=_FIELDS[:2])
