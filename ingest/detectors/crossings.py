"""Findings for events that reach what belongs to someone else."""

from collections.abc import Iterable, Iterator
from operator import attrgetter

from ingest.detectors import wording
from ingest.detectors.findings import Finding, Series
from ingest.detectors.interface import Context
from ingest.detectors.sightings import got_through, grouped, sighting
from ingest.store.rows import storable
from sandwatch.events import StoredEvent


def owner_of(event: StoredEvent, level: str) -> str:
    """The tenant or project that the event's resource belongs to."""
    owner = event.resource_tenant if level == "tenant" else event.attributes.get("resource_project")
    return storable(str(owner)) if owner != "" and type(owner) in (str, int) else ""


def crossings(events: Iterable[StoredEvent], level: str, context: Context) -> Iterator[Finding]:
    def sides(event: StoredEvent) -> tuple[str, str, str]:
        return event.tenant, getattr(event, level), owner_of(event, level)

    owned = filter(attrgetter(level), events)
    crossed = (e for e in owned if owner_of(e, level) not in ("", getattr(e, level)))
    for (tenant, own, other), group in grouped(crossed, sides).items():
        through = [event for event in group if got_through(event)]
        events_at_fault, verb = (through, "reached") if through else (group, "was refused")
        series: Series = {level: own, "resource_tenant": other}
        if level == "project":
            series = {"tenant": tenant, "project": own, "q": other}
        yield sighting(
            context,
            events_at_fault,
            key=context.key(tenant, own, other),
            severity="page" if through else "ticket",
            title=f"{level.capitalize()} {wording.short(own)} {verb} "
            f"{wording.counted(len(events_at_fault), 'resource')} "
            f"of {level} {wording.short(other)}",
            series=series,
            # Neither tenant's people may learn of the other.
            tenant="" if level == "tenant" else tenant,
        )
