"""Keeps the destinations' rows up with events."""

from collections.abc import Sequence

from ingest.destinations.models import Destination
from ingest.detectors.sightings import grouped, when
from ingest.hosts import domain_of
from sandwatch.events import StoredEvent


def fold_destinations(events: Sequence[StoredEvent]) -> None:
    named = (event for event in events if event.destination)
    visits = grouped(named, lambda event: (event.tenant, domain_of(event.destination)))
    if not visits:
        return
    times = {key: [when(event) for event in group] for key, group in visits.items()}
    for row in Destination.objects.filter(domain__in={domain for _, domain in visits}):
        times.get((row.tenant, row.domain), []).extend([row.first_seen_at, row.last_seen_at])
    Destination.objects.bulk_create(
        [
            Destination(tenant=tenant, domain=domain, first_seen_at=min(t), last_seen_at=max(t))
            for (tenant, domain), t in times.items()
        ],
        update_conflicts=True,
        unique_fields=["tenant", "domain"],
        update_fields=["first_seen_at", "last_seen_at"],
    )
