"""A credential as one reader may see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from ingest.credentials.models import Credential, Sighting
from sandwatch.redaction import kind_label, rotation_advice
from trust.scope import Scope


@dataclass(frozen=True)
class Entry:
    credential: Credential
    # Of the reader's tenants only, earliest first.
    sightings: Sequence[Sighting]
    # It was also seen in a tenant that is not the reader's.
    is_partial: bool = False

    @classmethod
    def of(cls, credential: Credential) -> "Entry":
        """From a row that `list_credentials` gave, whose sightings are scoped."""
        return cls(
            credential, list(credential.sightings.all()), getattr(credential, "is_partial", False)
        )

    @property
    def label(self) -> str:
        return kind_label(self.credential.kind or "credential")

    @property
    def title(self) -> str:
        which = self.credential.name or next(iter(self.locators), "")
        return f"{self.label} ({which or self.credential.fingerprint[:8]})"

    @property
    def advice(self) -> str:
        return rotation_advice(self.credential.kind) or ""

    @property
    def events(self) -> int:
        return sum(sighting.events for sighting in self.sightings)

    @property
    def first_seen_at(self) -> datetime | None:
        return min((sighting.first_seen_at for sighting in self.sightings), default=None)

    @property
    def last_seen_at(self) -> datetime | None:
        return max((sighting.last_seen_at for sighting in self.sightings), default=None)

    @property
    def left(self) -> bool:
        return any(sighting.left for sighting in self.sightings)

    @property
    def tenants(self) -> list[str]:
        return [sighting.tenant for sighting in self.sightings]

    @property
    def sole_tenant(self) -> str:
        """The tenant whose affair it is; empty if it is the whole install's."""
        return self.tenants[0] if len(self.sightings) == 1 else ""

    @property
    def locators(self) -> list[str]:
        return self._gathered("locators")

    @property
    def destinations(self) -> list[str]:
        return self._gathered("destinations")

    @property
    def state_by(self) -> str:
        return self.credential.state_by if self._knows_who_set_state else ""

    @property
    def state_note(self) -> str:
        return self.credential.state_note if self._knows_who_set_state else ""

    @property
    def _knows_who_set_state(self) -> bool:
        """One tenant's people and their notes are not for another's to read."""
        author = Scope.of(self.credential.state_tenants)
        if self.is_partial:
            return Scope.of(self.tenants).includes(author)
        return any(map(author.covers, self.tenants))

    def _gathered(self, name: str) -> list[str]:
        values = (value for sighting in self.sightings for value in getattr(sighting, name))
        return list(dict.fromkeys(values))[: Sighting.MAX_LISTED]
