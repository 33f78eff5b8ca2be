"""A rotation's row, and what it tells the register of credentials."""

from contextlib import suppress
from datetime import timedelta

import msgspec

from fleet.toggles.hook import hook_problem
from fleet.toggles.models import Rotation, Toggle
from ingest.credentials.actions import mark_rotating, record_hook_result
from trust.actors import Actor
from trust.errors import Invalid, NotFound


def just_rotated(toggle: Toggle, within: timedelta) -> Toggle | None:
    """A quick hook may be done before the second half of a double click arrives."""
    return Toggle.objects.filter(
        rotation__status=Rotation.Status.REVOKED,
        digest=toggle.identity_digest(),
        lifted_at__gte=toggle.created_at - within,
    ).first()


def start_rotation(actor: Actor, toggle: Toggle) -> None:
    if problem := hook_problem():
        raise Invalid(problem)
    try:
        entry = mark_rotating(actor, toggle.target, note=toggle.reason)
    except NotFound:
        # Nothing shows that an unseen credential belongs to this person's tenants alone.
        if not actor.scope.covers(""):
            raise
        known = {}
    else:
        credential = entry.credential
        known = {"kind": credential.kind, "name": credential.name, "locators": entry.locators}
    data = {
        "fingerprint": toggle.target,
        **{"kind": "", "name": "", "locators": []} | known,
        **{name: getattr(toggle, name) for name in ("fleet", "tenant", "runner", "reason")},
        "requested_by": toggle.created_by,
    }
    message = {"type": "credential.rotate", "timestamp": toggle.created_at, "data": data}
    Rotation.objects.create(toggle=toggle, body=msgspec.json.encode(message).decode())


def finish_rotation(rotation: Rotation, status: Rotation.Status, detail: str) -> None:
    rotation.status, rotation.detail, rotation.due_at = status, detail, None
    rotation.save()
    with suppress(NotFound):
        revoked = status == Rotation.Status.REVOKED
        record_hook_result(rotation.toggle.target, revoked=revoked, detail=detail)
