"""A resource of another project is reached. One event that is not denied pages."""

from collections.abc import Iterator, Sequence

from ingest.detectors.crossings import crossings
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need
from sandwatch.events import StoredEvent


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    return crossings((e for e in events if e.resource_tenant in ("", e.tenant)), "project", context)


DETECTOR = Detector(
    name="cross_project",
    signal="cross_tenant",
    label="Another project's resource",
    summary="An event's `resource_project` is not its `project`.",
    need=Need(fields=("project", "resource_project")),
    follow=follow,
)
