"""One session acts under two tenants."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from ingest.detectors import wording
from ingest.detectors.findings import Finding, Sample
from ingest.detectors.interface import Context, Detector, Need
from ingest.detectors.sightings import got_through, grouped, sighting, when
from sandwatch.events import StoredEvent

# After so long, the id may have been given to a new session.
_LIFE = timedelta(hours=12)
_REFRESH = timedelta(hours=1)


@dataclass
class Owner:
    tenant: str
    seen_at: datetime
    first: Sample


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    sessions = grouped((e for e in events if e.session and e.tenant), lambda e: e.session)
    owners, changed = context.memory.load(sessions, Owner), {}
    for session, group in sessions.items():
        owner, latest = owners.get(session), when(group[-1])
        if owner is None or abs(when(group[0]) - owner.seen_at) > _LIFE:
            owner = changed[session] = Owner(group[0].tenant, latest, Sample.of(group[0]))
        elif latest - owner.seen_at > _REFRESH:
            changed[session] = Owner(owner.tenant, latest, owner.first)
        if strays := [event for event in group if event.tenant != owner.tenant]:
            yield sighting(
                context,
                strays,
                before=[owner.first],
                key=context.key(session),
                severity="page" if any(map(got_through, strays)) else "ticket",
                title=f"Session {wording.short(session)} of tenant {wording.short(owner.tenant)} "
                f"has {wording.counted(len(strays), 'event')} under "
                + wording.named("tenant", {event.tenant for event in strays}),
                series={"session": session},
                tenant="",
            )
    context.memory.save(changed, until=context.now + _LIFE)


DETECTOR = Detector(
    name="shared_session",
    signal="cross_tenant",
    label="Session under two tenants",
    summary="One session id is seen under two tenants within twelve hours.",
    need=Need(fields=("tenant", "session")),
    follow=follow,
)
