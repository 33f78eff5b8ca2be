"""A domain that the fleet has not been seen to reach before."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from ingest.detectors import wording
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.sightings import caller, got_through, grouped, sighting, when
from ingest.hosts import domain_of, place_of
from sandwatch.events import StoredEvent
from sandwatch.policy.hosts import is_allowed, parse_destination

_MEMORY = timedelta(days=90)
# For so long after its first request, what a new domain is sent adds up.
_NEW_FOR = timedelta(hours=1)


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    named = (event for event in events if event.destination and not place_of(event.destination))
    # A refused attempt does not make the first one that succeeds familiar.
    visits = grouped(named, lambda e: f"{int(got_through(e))}{domain_of(e.destination)}")
    # When it was first seen, and what it has been sent since; -1 once it is familiar.
    seen = context.memory.load({*visits, *(f"1{key[1:]}" for key in visits)}, tuple[float, int])
    for key, group in visits.items():
        is_new, time = key not in seen and f"1{key[1:]}" not in seen, when(group[0])
        is_news = is_new and not context.is_learning(time) and not _is_listed(group, context)
        first, before = seen.get(key, (time.timestamp(), 0 if is_news else -1))
        if time.timestamp() - first > _NEW_FOR.total_seconds():
            before = -1
        sent = before + sum(event.bytes_out or 0 for event in group if got_through(event))
        is_heavy = 0 <= before < context.limits["page_bytes"] <= sent
        seen[key] = (first, -1 if before < 0 or is_heavy else sent)
        if is_news or is_heavy:
            yield _finding(key[1:], group, sent, is_heavy, context)
    context.memory.save({key: seen[key] for key in visits}, until=context.now + _MEMORY)


def _is_listed(events: Sequence[StoredEvent], context: Context) -> bool:
    rules = context.surroundings.allowed_hosts
    return all(is_allowed(parse_destination(event.destination), rules) for event in events)


def _finding(
    domain: str, events: Sequence[StoredEvent], sent: int, is_heavy: bool, context: Context
) -> Finding:
    verb = "reached" if got_through(events[0]) else "was refused"
    amount = f", sending {wording.size(sent)}" if sent else ""
    return sighting(
        context,
        events,
        key=context.key(domain),
        severity="page" if is_heavy else "ticket",
        title=f"{caller(events)} {verb} {wording.short(domain)}, a domain new to this fleet, "
        f"in {wording.counted(len(events), 'request')}{amount}",
        series={"q": domain, "not.destination": ""},
        culprit={"domain": domain},
        figures={"bytes_out": sent},
    )


DETECTOR = Detector(
    name="new_destination",
    signal="egress",
    label="New destination",
    summary="A registrable domain is seen for the first time, and the bundle does not list it.",
    need=Need(fields=("destination",)),
    learning=timedelta(hours=24),
    thresholds=[Threshold("page_bytes", "Page at bytes sent in its first hour", 5e6, 1, 1e15)],
    follow=follow,
)
