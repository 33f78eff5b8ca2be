"""A resource of another tenant is reached. One event that is not denied pages."""

from collections.abc import Iterator, Sequence

from ingest.detectors.crossings import crossings
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need
from sandwatch.events import StoredEvent


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    return crossings(events, "tenant", context)


DETECTOR = Detector(
    name="cross_tenant",
    signal="cross_tenant",
    label="Another tenant's resource",
    summary="An event's `resource_tenant` is not its `tenant`.",
    need=Need(fields=("tenant", "resource_tenant")),
    follow=follow,
)
