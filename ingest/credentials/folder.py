"""Keeps the register up with the events' `redactions`. Markers in their text count for nothing."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import Model
from django.utils import timezone

from ingest.credentials.allowances import Allowances
from ingest.credentials.models import EPOCH, Credential, Sighting
from sandwatch.events import Redaction, StoredEvent
from sandwatch.redaction import rotation_advice
from trust.actors import SYSTEM
from trust.audit.log import record
from trust.scope import Scope

# An older event, as from an imported file, makes a ticket however bad it is.
PAGING_AGE = timedelta(hours=24)

_ROWS_PER_QUERY = 900


def fold_credentials(events: Sequence[StoredEvent]) -> None:
    findings = [(event, found) for event in events for found in _credentials_in(event)]
    if findings:
        fold = _Fold({found.fingerprint for _, found in findings})
        for event, found in findings:
            fold.add(event, found)
        fold.save()


def _credentials_in(event: StoredEvent) -> Iterable[Redaction]:
    """One finding for each, with a locator if any has one."""
    best: dict[str, Redaction] = {}
    for found in sorted(event.redactions, key=lambda found: not found.locator):
        if found.fingerprint and rotation_advice(found.kind):
            best.setdefault(found.fingerprint, found)
    return best.values()


def _has_left(event: StoredEvent) -> bool:
    goes_out = event.type == "egress" or (event.type == "tool_call" and bool(event.destination))
    return goes_out and event.decision == "allow"


class _Fold:
    def __init__(self, fingerprints: set[str]) -> None:
        self._known: dict[str, Credential] = {}
        self._sightings: dict[tuple[str, str], Sighting] = {}
        self._touched: set[tuple[str, str]] = set()
        self._reopened: list[tuple[Credential, str]] = []
        self._allowances = Allowances()
        wanted = list(fingerprints)
        for start in range(0, len(wanted), _ROWS_PER_QUERY):
            rows = Credential.objects.filter(
                fingerprint__in=wanted[start : start + _ROWS_PER_QUERY]
            )
            for row in rows.prefetch_related("sightings"):
                self._known[row.fingerprint] = row
                self._sightings |= {(row.fingerprint, s.tenant): s for s in row.sightings.all()}

    def add(self, event: StoredEvent, found: Redaction) -> None:
        key, left = (found.fingerprint, event.tenant), _has_left(event)
        credential = self._known.get(found.fingerprint)
        awaited = credential is not None and credential.state == Credential.State.UNSEEN
        if not (
            key in self._sightings or awaited or self._allowances.admit(event.sender, left=left)
        ):
            return
        if credential is None:
            credential = self._known[found.fingerprint] = Credential(fingerprint=found.fingerprint)
        credential.kind = credential.kind or found.kind
        # A clock that runs ahead cannot make an event later than its arrival.
        time = max(min(event.time, event.received_at), EPOCH)
        times = {"first_seen_at": time, "last_seen_at": time}
        if key not in self._sightings:
            self._sightings[key] = Sighting(credential=credential, tenant=event.tenant, **times)
        self._sightings[key].absorb(
            Sighting(
                events=1,
                left=left,
                destinations=[event.destination] if left else [],
                locators=[found.locator or found.field.removeprefix("excerpt")],
                sessions=[event.session],
                runners=[event.runner],
                **times,
            )
        )
        self._touched.add(key)
        self._advance(credential, event.tenant, time)
        if left and not credential.urgent and timezone.now() - time < PAGING_AGE:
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
