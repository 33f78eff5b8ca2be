from contextlib import contextmanager

import msgspec
import pytest
from django.db import transaction

from fleet.deploys.actions import undo_deploy
from fleet.deploys.queries import latest_deploy
from fleet.grants.actions import revoke_grant
from fleet.states.adoption import adopt_if_unknown
from fleet.states.issuing import ensure_fleet
from fleet.states.models import Fleet
from sandwatch.signatures import Signed
from tests.support.control import signed_state
from tests.support.policy import (
    RESPONDER,
    deployed,
    granted,
    prompts,
    prompts_in,
    saved,
    state_of,
    tools_in,
)
from trust.actors import Actor
from trust.errors import Conflict

pytestmark = pytest.mark.usefixtures("db", "store")
RUNNER = Actor("runner", "r-1", fleet="default")


def held():
    return msgspec.json.decode(Fleet.objects.get().signed, type=Signed)


@contextmanager
def lost():
    """The database forgets what happens inside, as if it were restored."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def test_a_lost_narrowing_and_enforce_mode_are_kept_under_their_label():
    deployed(saved("search", "shell"), mode="observe")
    with lost():
        saved("fetch")
        deployed(saved("search"))
        state = held()
    adopt_if_unknown(RUNNER, state)
    assert (state_of().policy.label, state_of().mode) == ("default@3", "enforce")
    assert tools_in() == {"search"}
    assert undo_deploy(RESPONDER, latest_deploy("default").pk)[0].waiting


def test_a_fleet_restored_to_before_its_first_bundle_keeps_it():
    ensure_fleet("default")
    with lost():
        deployed(saved("search"))
        state = held()
    adopt_if_unknown(RUNNER, state)
    assert (tools_in(), state_of().mode) == ({"search"}, "enforce")


def test_a_lost_widening_is_not_adopted_but_the_latest_prompt_is():
    deployed(saved("search", "shell", prompts=prompts(triage="one")))
    with lost():
        deployed(saved("search", "shell", prompts=prompts(triage="two")))
        lagging = held()
        deployed(saved("search", "fetch", prompts=prompts(triage="three")), mode="observe")
        latest = held()
    adopt_if_unknown(RUNNER, latest)
    adopt_if_unknown(RUNNER, lagging)
    assert (tools_in(), state_of().mode) == ({"search"}, "enforce")
    assert (prompts_in(), state_of().policy.label) == ({"triage": "three"}, "default@4")


def test_a_deploy_after_the_restore_does_not_hide_a_lost_narrowing():
    deployed(saved("search", "fetch", "shell"))
    with lost():
        deployed(saved("search", "fetch"))
        state = held()
    deployed(saved("search", "shell"))
    adopt_if_unknown(RUNNER, state)
    assert tools_in() == {"search"}


def test_a_lost_revocation_is_kept_and_no_lost_grant_is():
    ensure_fleet("default")
    revoked, kept = (granted("sandbox", user=user, tools=["shell"]) for user in ("u-1", "u-2"))
    with lost():
        revoke_grant(RESPONDER, revoked.pk)
        granted("sandbox", user="u-3", tools=["shell"])
        state = held()
    adopt_if_unknown(RUNNER, state)
    assert [grant.id for grant in state_of().grants] == [kept.uid]


def test_a_bundle_from_a_later_version_is_not_silently_replaced():
    ensure_fleet("default")
    policy = {"label": "default@1", "bundle": {"name": "default", "owner": "a", "later": 1}}
    with pytest.raises(Conflict, match="upgrade"):
        adopt_if_unknown(RUNNER, signed_state(fleet="default", revision=1, policy=policy))
