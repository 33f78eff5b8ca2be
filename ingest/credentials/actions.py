"""What people and rotation hooks do with the register."""

from dataclasses import dataclass

from django.db import transaction
from django.views.decorators.debug import sensitive_variables

from ingest.credentials.entries import Entry
from ingest.credentials.locking import lock_register
from ingest.credentials.models import Credential
from ingest.credentials.notes import spellings, without_credential
from ingest.credentials.queries import checked_fingerprint, get_entry, list_credentials
from ingest.queries import page_events
from ingest.store.interface import Filter
from trust.actors import SYSTEM, Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid
from trust.redaction import server_redactor
from trust.text import MAX_NOTE_LENGTH, redacted_note

State = Credential.State

SETTABLE = [state for state in State if state != State.UNSEEN]
MAX_NAME_LENGTH = 120
MAX_VALUE_LENGTH = 16_384


@dataclass(frozen=True)
class Lookup:
    fingerprint: str
    # True as well of what only events hold, such as a card number.
    seen: bool
    entry: Entry | None


@transaction.atomic
def set_state(actor: Actor, fingerprint: str, state: str, *, note: str = "") -> Entry:
    """The state is one for all tenants, so the actor must cover each that it was seen in."""
    actor.require(Right.RESPOND)
    if state not in SETTABLE:
        raise Invalid(f"The state is one of {', '.join(SETTABLE)}.")
    note = without_credential(redacted_note("note", note), fingerprint)
    lock_register()
    entry = _own_entry(actor, fingerprint)
    credential, before = entry.credential, entry.credential.state
    if before == State.UNSEEN:
        raise Conflict("This credential has never been seen, so it has no state to change.")
    if state != before:
        credential.enter(state, actor.label, note, actor.scope.as_list())
        credential.save()
        details = {"before": before, "after": state, "note": note}
        record(actor, "credential.state_set", fingerprint, tenant=entry.sole_tenant, **details)
    return entry


@transaction.atomic
def mark_rotating(actor: Actor, fingerprint: str, *, note: str = "") -> Entry:
    """For whoever calls a rotation hook, before they write an audit entry of their own.

    One that is rotated already, or was never seen, keeps its state.
    """
    actor.require(Right.RESPOND)
    lock_register()
    entry = _own_entry(actor, fingerprint)
    is_live = entry.credential.is_live
    return set_state(actor, fingerprint, State.ROTATING, note=note) if is_live else entry


@transaction.atomic
def record_hook_result(fingerprint: str, *, revoked: bool, detail: str) -> Entry:
    """A revocation makes it rotated. Anything else ends a rotation with it still exposed."""
    # Redacted before it is cut: half a secret is no longer recognised.
    detail = redacted_note("detail", server_redactor().redact_text(detail)[0][:MAX_NOTE_LENGTH])
    lock_register()
    entry = get_entry(SYSTEM, fingerprint)
    credential = entry.credential
    if revoked and credential.state not in (State.UNSEEN, State.ROTATED):
        credential.enter(State.ROTATED, SYSTEM.label, f"A hook revoked it. {detail}".strip())
    elif credential.state == State.ROTATING:
        credential.enter(State.EXPOSED, SYSTEM.label, f"A hook did not revoke it. {detail}".strip())
    credential.save()
    action = "credential.revoked" if revoked else "credential.not_revoked"
    record(SYSTEM, action, fingerprint, tenant=entry.sole_tenant, detail=detail)
    return entry


@sensitive_variables()
def look_up(actor: Actor, value: str) -> Lookup:
    """Say whether a value was ever seen. Nothing of it but its fingerprint outlives the call."""
    actor.require(Right.RESPOND)
    candidates = _fingerprints(value)
    known = {
        row.fingerprint: row for row in list_credentials(actor).filter(fingerprint__in=candidates)
    }
    fingerprint = next((each for each in candidates if each in known), candidates[0])
    entry = Entry.of(known[fingerprint]) if known else None
    where = Filter(equals={"fingerprint": [fingerprint]})
    seen = bool(entry and entry.sightings) or bool(page_events(actor, where, limit=1).events)
    tenants = actor.scope.as_list() or []
    with transaction.atomic():
        tenant = tenants[0] if len(tenants) == 1 else ""
        record(actor, "credential.looked_up", fingerprint, tenant=tenant, seen=seen)
    return Lookup(fingerprint, seen, entry)


@sensitive_variables()
@transaction.atomic
def name_credential(actor: Actor, name: str, *, fingerprint: str = "", value: str = "") -> Entry:
    """Name it by its fingerprint or its value, seen or not. An empty name takes the name away."""
    actor.require(Right.RESPOND, tenant="")
    if bool(fingerprint) == bool(value):
        raise Invalid("Give either the credential's fingerprint or its value.")
    fingerprint = _fingerprints(value)[0] if value else checked_fingerprint(fingerprint)
    name = _checked_name(name, fingerprint, value)
    lock_register()
    if name:
        Credential.objects.get_or_create(fingerprint=fingerprint)
    entry = get_entry(actor, fingerprint)
    credential = entry.credential
    if name != credential.name:
        credential.name, credential.changed = name, credential.changed or credential.is_live
        credential.save()
        if not (name or entry.sightings):
            credential.delete()
        record(actor, "credential.named" if name else "credential.unnamed", fingerprint, name=name)
    return entry


def _own_entry(actor: Actor, fingerprint: str) -> Entry:
    entry = get_entry(actor, fingerprint)
    if not all(map(actor.scope.covers, get_entry(SYSTEM, fingerprint).tenants)):
        raise Forbidden(f"This credential was also seen outside the tenants of {actor.label}.")
    return entry


def _fingerprints(value: str) -> list[str]:
    """Of the secret that the rules find in it, as in a pasted `NAME=value`, and of the whole."""
    if not 0 < len(value := value.strip()) <= MAX_VALUE_LENGTH:
        raise Invalid(f"A value has from 1 to {MAX_VALUE_LENGTH:,} characters.")
    redactor = server_redactor()
    found = {each.fingerprint for each in redactor.redact_text(value)[1] if each.fingerprint}
    if len(found) > 1:
        raise Invalid(f"That text holds {len(found)} secrets. Paste one at a time.")
    return [*found, *map(redactor.fingerprint, spellings(value))]


def _checked_name(name: str, fingerprint: str, value: str) -> str:
    is_itself = server_redactor().fingerprint(name) == fingerprint
    is_itself |= without_credential(name, fingerprint) != name
    if is_itself or (value and value.strip() in name):
        raise Invalid("The name holds the credential itself.")
    name = redacted_note("name", name)
    if len(name) > MAX_NAME_LENGTH:
        raise Invalid(f"The name is longer than {MAX_NAME_LENGTH} characters.")
    return name
