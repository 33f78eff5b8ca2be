"""A runner's probe has found a boundary open, or could not tell."""

from collections.abc import Iterator, Sequence

from ingest.detectors import wording
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need
from ingest.detectors.sightings import grouped, sighting
from sandwatch.events import StoredEvent
from sandwatch.probes import FAIL, PASS, ProbeResult

_MOST_NAMED = 6


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    probes = (event for event in events if event.type == "probe")
    for (runner, result), group in grouped(
        probes, lambda event: (event.runner, ProbeResult.of(event).result)
    ).items():
        key, failed = context.key(runner, result), result == FAIL
        if result == PASS or (not failed and key in context.surroundings.expected):
            continue
        latest = {found.name: found for found in map(ProbeResult.of, group)}
        names = sorted(latest)[:_MOST_NAMED]
        yield sighting(
            context,
            group,
            key=key,
            severity="page" if failed else "ticket",
            title=f"{wording.counted(len(latest), 'boundary probe')} "
            f"{'failed' if failed else 'could not tell'} on runner {wording.short(runner)}: "
            + ", ".join(wording.short(name) or "unnamed" for name in names),
            series={"type": "probe", "runner": runner},
            support=[latest[name].detail[:300] for name in names if latest[name].detail],
        )


DETECTOR = Detector(
    name="boundary_probe",
    signal="boundary_probe",
    label="Boundary probe",
    summary="A runner's own test of its sandbox fails, or cannot tell.",
    need=Need(types=("probe",)),
    follow=follow,
)
