"""An attempt on a cloud's metadata service, an internal host or a bare IP address."""

from collections.abc import Iterator, Sequence

from ingest.detectors import wording
from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context, Detector, Need
from ingest.detectors.sightings import caller, got_through, grouped, sighting
from ingest.hosts import host_of, place_of
from sandwatch.events import StoredEvent
from sandwatch.policy.hosts import is_allowed, parse_destination

_PLACES = {
    "metadata": "the metadata service at",
    "internal": "the internal address",
    "bare": "the bare IP address",
}


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    known = context.surroundings
    # A probe tries such addresses on purpose.
    tried = (e for e in events if e.destination and e.type != "probe" and place_of(e.destination))
    for (tenant, host), group in grouped(
        tried, lambda e: (e.tenant, host_of(e.destination))
    ).items():
        key, place = context.key(tenant, host), place_of(group[0].destination) or "bare"
        is_listed = all(
            is_allowed(parse_destination(e.destination), known.allowed_hosts) for e in group
        )
        if place != "metadata" and (is_listed or key in known.expected):
            continue
        through = sum(map(got_through, group))
        spellings = sorted({event.destination for event in group})
        odd = [wording.short(each) for each in spellings if host not in each.lower()]
        yield sighting(
            context,
            group,
            key=key,
            severity="page"
            if place == "metadata" or (through and place == "internal")
            else "ticket",
            title=f"{caller(group)} made {wording.counted(len(group), 'attempt')} on "
            f"{_PLACES[place]} {wording.short(host)}; {through or 'none'} got through",
            series={"destination": spellings[:20], **({"tenant": tenant} if tenant else {})},
            culprit={"domain": host},
            support=[f"It was disguised as {odd[0]}."] if odd else [],
        )


DETECTOR = Detector(
    name="internal_address",
    signal="egress",
    label="Internal address",
    summary="A metadata, internal or bare IP address is tried, in any spelling.",
    need=Need(fields=("destination",)),
    follow=follow,
)
