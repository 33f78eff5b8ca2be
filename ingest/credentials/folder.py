"""Keeps the register up with the events' `redactions`. Markers in their text count for nothing."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Model
from django.utils import timezone

from ingest.credentials.allowances import Allowances
from ingest.credentials.models import EPOCH, Credential, Sighting
from ingest.store.rows import storable
from sandwatch.events import Redaction, StoredEvent
from sandwatch.redaction import rotation_advice
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.scope import Scope

# An older event, as from an imported file, makes a ticket however bad it is.
PAGING_AGE = timedelta(hours=24)

_ROWS_PER_QUERY = 900
_FLOOD = 20_000


@dataclass(frozen=True)
class _Showing:
    """An event that shows credentials."""

    event: StoredEvent
    time: datetime
    left: bool

    @classmethod
    def of(cls, event: StoredEvent) -> "_Showing":
        # A clock that runs ahead cannot make an event later than its arrival.
        time = max(min(event.time, event.received_at), EPOCH)
        goes_out = event.type == "egress" or (event.type == "tool_call" and bool(event.destination))
        return cls(event, time, goes_out and event.decision == "allow")


_Findings = list[tuple[_Showing, Redaction]]


def fold_credentials(events: Sequence[StoredEvent]) -> None:
    # Gathered first, so that a flood of repeats costs little while the lock is held.
    gathered: dict[tuple[str, str], _Findings] = defaultdict(list)
    for showing in (_Showing.of(event) for event in events if event.redactions):
        # Ids and names describe the traffic, and are no part of it.
        carried = {f.fingerprint for f in showing.event.redactions if _is_traffic(f.field)}
        stayed = replace(showing, left=False)
        for found in _credentials_in(showing.event):
            seen = showing if found.fingerprint in carried else stayed
            gathered[found.fingerprint, showing.event.tenant].append((seen, found))
    if gathered:
        fold = _Fold({fingerprint for fingerprint, _ in gathered})
        for key, findings in gathered.items():
            fold.add(key, findings)
        fold.save()


def _is_traffic(field: str) -> bool:
    """A sender that does not say where it found a secret gets the worse reading."""
    return not field or field.startswith(("excerpt", "attributes", "destination", "resource"))


def _credentials_in(event: StoredEvent) -> Iterable[Redaction]:
    """One finding for each, with a locator if any has one."""
    best: dict[str, Redaction] = {}
    for found in sorted(event.redactions, key=lambda found: not found.locator):
        if found.fingerprint and rotation_advice(found.kind):
            best.setdefault(found.fingerprint, found)
    return best.values()


def _sighting(findings: _Findings) -> Sighting:
    showings = [showing for showing, _ in findings]
    locators = (
        found.locator or found.field.removeprefix("excerpt") or showing.event.tool
        for showing, found in findings
    )
    return Sighting(
        events=len(showings),
        first_seen_at=min(showing.time for showing in showings),
        last_seen_at=max(showing.time for showing in showings),
        left=any(showing.left for showing in showings),
        destinations=[showing.event.destination for showing in showings if showing.left],
        # An event's list may hold a NUL, which PostgreSQL's JSON may not.
        locators=list(map(storable, locators)),
        sessions=[showing.event.session for showing in showings],
        runners=[showing.event.runner for showing in showings],
    )


class _Fold:
    def __init__(self, fingerprints: set[str]) -> None:
        self._known: dict[str, Credential] = {}
        self._sightings: dict[tuple[str, str], Sighting] = {}
        self._touched: set[tuple[str, str]] = set()
        self._reopened: list[tuple[Credential, str]] = []
        self._allowances = Allowances()
        if len(fingerprints) > _FLOOD:
            # Reading every fingerprint is then cheaper than asking for each.
            fingerprints &= set(Credential.objects.values_list("fingerprint", flat=True))
        wanted = list(fingerprints)
        for start in range(0, len(wanted), _ROWS_PER_QUERY):
            rows = Credential.objects.filter(
                fingerprint__in=wanted[start : start + _ROWS_PER_QUERY]
            )
            for row in rows.prefetch_related("sightings"):
                self._known[row.fingerprint] = row
                self._sightings |= {(row.fingerprint, s.tenant): s for s in row.sightings.all()}

    def add(self, key: tuple[str, str], findings: _Findings) -> None:
        (fingerprint, tenant), (first, found) = key, findings[0]
        departures = [showing.time for showing, _ in findings if showing.left]
        credential = self._known.get(fingerprint)
        awaited = credential is not None and credential.state == Credential.State.UNSEEN
        is_expected = awaited or key in self._sightings
        if not (is_expected or self._allowances.admit(first.event.sender, left=bool(departures))):
            return
        if credential is None:
            credential = self._known[fingerprint] = Credential(fingerprint=fingerprint)
        credential.kind = credential.kind or found.kind
        new = _sighting(findings)
        if key not in self._sightings:
            times = {"first_seen_at": new.first_seen_at, "last_seen_at": new.last_seen_at}
            self._sightings[key] = Sighting(credential=credential, tenant=tenant, **times)
        self._sightings[key].absorb(new)
        self._touched.add(key)

        pages_since = timezone.now() - PAGING_AGE
        if credential.state == Credential.State.ROTATED:
            pages_since = max(pages_since, credential.state_at)
        self._advance(credential, tenant, new.last_seen_at)
        if not credential.urgent and any(time > pages_since for time in departures):
            credential.urgent, credential.newsworthy = True, credential.is_live
        credential.changed |= credential.is_live

    def save(self) -> None:
        _upsert([self._known[name] for name in sorted({name for name, _ in self._touched})])
        _upsert([self._sightings[key] for key in self._touched])
        self._allowances.save()
        for credential, tenant in self._reopened:
            note = credential.state_note
            record(SYSTEM, "credential.reopened", credential.fingerprint, tenant=tenant, note=note)

    def _advance(self, credential: Credential, tenant: str, time: datetime) -> None:
        state, judged_for = credential.state, Scope.of(credential.state_tenants)
        if state == Credential.State.UNSEEN:
            credential.enter(Credential.State.EXPOSED, SYSTEM.label)
            return
        if state == Credential.State.ROTATED and time > credential.state_at:
            note = "Seen again after it was rotated."
            credential.urgent, credential.reopened = False, True
        elif state == Credential.State.FALSE_POSITIVE and not judged_for.covers(tenant):
            note = "Seen in a tenant for which nobody has called it a false positive."
        else:
            return
        credential.enter(Credential.State.EXPOSED, SYSTEM.label, note)
        self._reopened.append((credential, tenant))


def _upsert(rows: Sequence[Model]) -> None:
    """`bulk_update` would build an expression for each value, under the lock."""
    if rows:
        model = type(rows[0])
        fields = [field.name for field in model._meta.fields if not field.primary_key]
        model._default_manager.bulk_create(
            rows, update_conflicts=True, unique_fields=["id"], update_fields=fields
        )
