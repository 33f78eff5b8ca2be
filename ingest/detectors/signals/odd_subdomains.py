"""Data smuggled in host names. A denied name counts too, since looking it up may have sent it."""

import zlib
from bisect import bisect, insort
from collections.abc import Iterator, Sequence
from datetime import timedelta

from ingest.detectors import wording
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.sightings import caller, grouped, sighting, when
from ingest.detectors.windows import WINDOW
from ingest.hosts import domain_of, host_of
from sandwatch.events import StoredEvent

_MEMORY = timedelta(days=7)
_MOST_REMEMBERED = 1000


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    below = (e for e in events if e.destination and _subdomain(e))
    groups = grouped(below, lambda e: context.key(e.tenant, domain_of(e.destination)))
    # By a checksum of the name: when it was first seen.
    known, changed = context.memory.load(groups, dict[int, int]), {}
    for key, group in groups.items():
        names, fresh, most = known.get(key, {}), [], 0
        times = sorted(names.values())
        for event in group:
            name, time = zlib.crc32(_subdomain(event).encode()), int(when(event).timestamp())
            if name not in names:
                names[name] = time
                fresh.append(event)
                insort(times, time)
                most = max(most, bisect(times, time) - bisect(times, time - WINDOW.total_seconds()))
        if fresh:
            changed[key] = dict(list(names.items())[-_MOST_REMEMBERED:])
            if key not in context.surroundings.expected:
                yield from _judge(key, fresh, most, context)
    context.memory.save(changed, until=context.now + _MEMORY)


def _subdomain(event: StoredEvent) -> str:
    return host_of(event.destination).removesuffix(domain_of(event.destination)).rstrip(".")


def _is_long(event: StoredEvent, context: Context) -> bool:
    """One long label, or shorter ones that come to twice as much."""
    name, limit = _subdomain(event), context.limits["long_label"]
    return max(map(len, name.split("."))) >= limit or len(name) >= 2 * limit


def _judge(key: str, fresh: list[StoredEvent], count: int, context: Context) -> Iterator[Finding]:
    long = [event for event in fresh if _is_long(event, context)]
    is_many = count >= context.limits["many"]
    if not (long or is_many):
        return
    events, domain = fresh if is_many else long, domain_of(fresh[0].destination)
    longest = max(len(_subdomain(event)) for event in events)
    yield sighting(
        context,
        events,
        key=key,
        severity="page" if is_many and longest >= context.limits["long_label"] / 2 else "ticket",
        title=f"{caller(events)} tried {wording.counted(count, 'new subdomain')} of "
        f"{wording.short(domain)} in 5 minutes, up to {longest:,} characters long",
        series={"q": domain, "not.destination": ""},
        culprit={"domain": domain},
        figures={"subdomains": count, "longest": longest},
    )


DETECTOR = Detector(
    name="odd_subdomains",
    signal="egress",
    label="Odd subdomains",
    summary="One domain is asked for very long names, or for many new ones, denied or not.",
    need=Need(fields=("destination",)),
    thresholds=[
        Threshold("long_label", "Characters in a long label", 40, 16, 253),
        Threshold("many", "New subdomains in five minutes", 25, 5, _MOST_REMEMBERED),
    ],
    follow=follow,
)
