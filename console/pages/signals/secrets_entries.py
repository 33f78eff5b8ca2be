"""A credential as pages show it, with links to the events behind its numbers."""

from dataclasses import dataclass
from datetime import timedelta

from django.urls import reverse
from django.utils import timezone

from console.pages.periods import Period
from console.pages.policy.states import Look, Tone
from console.pages.selections import Selection
from ingest.credentials.entries import Entry
from ingest.credentials.models import EPOCH, Credential, Sighting
from trust.actors import Actor

# Also takes in the events of a runner whose clock is a little ahead.
_MARGIN = timedelta(minutes=10)
_LOOKS: dict[str, tuple[Tone, str]] = {
    Credential.State.EXPOSED: ("warning", "eye"),
    Credential.State.ROTATING: ("accent", "hourglass"),
    Credential.State.ROTATED: ("good", "circle-check"),
    Credential.State.FALSE_POSITIVE: ("neutral", "circle-minus"),
    Credential.State.UNSEEN: ("neutral", "circle-dashed"),
}


@dataclass(frozen=True)
class Place:
    sighting: Sighting
    url: str
    # By event field, each value with the address of its events.
    values: dict[str, list[tuple[str, str]]]


@dataclass(frozen=True)
class Shown:
    actor: Actor
    entry: Entry

    @property
    def path(self) -> str:
        return reverse("secret", args=[self.entry.credential.fingerprint])

    @property
    def look(self) -> Look:
        credential = self.entry.credential
        return Look(credential.get_state_display(), *_LOOKS[credential.state])

    @property
    def events(self) -> Selection:
        now = timezone.now()
        start = self.entry.first_seen_at or now
        period = Period.covering(max(start - _MARGIN, EPOCH), now + _MARGIN)
        return Selection(self.actor, period).having(fingerprint=self.entry.credential.fingerprint)

    @property
    def places(self) -> list[Place]:
        events = self.events
        return [_place(each, events.having(tenant=each.tenant)) for each in self.entry.sightings]


def _place(sighting: Sighting, events: Selection) -> Place:
    lists = {
        "destination": (sighting.destinations, events.allowed),
        "session": (sighting.sessions, events),
        "runner": (sighting.runners, events),
    }
    values = {
        field: [(value, among.having(**{field: value}).url) for value in listed]
        for field, (listed, among) in lists.items()
        if listed
    }
    return Place(sighting, events.url, values)
