"""Signing a fleet's next state, in the transaction of the change that calls for it."""

from collections.abc import Iterable
from typing import cast

import msgspec
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from fleet.grants.models import Grant
from fleet.states.models import Fleet, IssuingLock, KnownState, Placement
from fleet.toggles.models import Toggle
from sandwatch.control.state import STATE_TYPE, Mode, State, state_hash
from trust import keys

# Sent after the commit, in the process that made it.
state_issued = Signal()


def lock_states() -> None:
    """Take this before reading anything from which a state is made."""
    IssuingLock.objects.select_for_update().get_or_create(pk=1)


def issue_for(changed: Iterable[Toggle | Grant]) -> None:
    """Issue a state for each fleet that these toggles or grants reach."""
    names = {each.fleet for each in changed}
    for fleet in Fleet.objects.all() if "" in names else Fleet.objects.filter(name__in=names):
        issue(fleet)


def issue(fleet: Fleet) -> None:
    here = {"fleet__in": ("", fleet.name)}
    standing = Toggle.objects.filter(lifted_at=None, **here).order_by("id")
    toggles = [toggle for toggle in standing if toggle.reaches_runners]
    grants = Grant.objects.filter(
        kind=Grant.Kind.SANDBOX, revoked_at=None, expires_at__gt=timezone.now(), **here
    )
    fleet.revision = max(fleet.revision + 1, int(timezone.now().timestamp() * 1000))
    state = State(
        fleet=fleet.name,
        revision=fleet.revision,
        toggles=tuple(toggle.restriction for toggle in toggles),
        policy=fleet.version.policy if fleet.version else None,
        mode=cast(Mode, str(fleet.mode)),
        grants=tuple(grant.for_runners for grant in grants.order_by("id")),
    )
    signed = keys.signer("state").sign(STATE_TYPE, msgspec.json.encode(state))
    fleet.hash, fleet.signed = state_hash(signed), msgspec.json.encode(signed).decode()
    fleet.save(update_fields=["revision", "hash", "signed"])
    KnownState.objects.create(hash=fleet.hash, fleet=fleet, revision=fleet.revision)
    _place(toggles, fleet)
    transaction.on_commit(lambda: state_issued.send(Fleet), robust=True)


def ensure_fleet(name: str) -> Fleet:
    if fleet := Fleet.objects.filter(name=name).first():
        return fleet
    lock_states()
    fleet, created = Fleet.objects.get_or_create(name=name)
    if created:
        issue(fleet)
    return fleet


def _place(toggles: list[Toggle], fleet: Fleet) -> None:
    standing = fleet.placements.filter(lift_revision=None)
    standing.exclude(toggle__in=toggles).update(lift_revision=fleet.revision)
    placed = set(standing.values_list("toggle_id", flat=True))
    Placement.objects.bulk_create(
        Placement(toggle=toggle, fleet=fleet, set_revision=fleet.revision)
        for toggle in toggles
        if toggle.pk not in placed
    )
