from contextlib import suppress

import pytest
from django.db import connection

from fleet.deploys import submitting
from fleet.deploys.actions import take_back_deploy, undo_deploy
from fleet.deploys.approving import approve_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.queries import recorded_replay
from fleet.grants.models import Grant
from tests.support.control import disable
from tests.support.events import stored_event
from tests.support.policy import (
    APPROVER,
    RESPONDER,
    acting,
    deployed,
    granted,
    requested,
    saved,
    state_of,
    tools_in,
)
from tests.support.threads import at_once
from trust.errors import Conflict

pytestmark = pytest.mark.usefixtures("transactional_db", "store")
OTHER = acting("responder", "other")


def test_two_responders_undoing_at_once_undo_once():
    deployed(saved("search", "fetch"))
    bad = deployed(saved("search", "shell"))
    first, second, _ = at_once(
        lambda: undo_deploy(RESPONDER, bad.pk), lambda: undo_deploy(OTHER, bad.pk), disable
    )
    assert (first, Deploy.objects.count()) == (second, 3)
    assert (tools_in(), len(state_of().toggles)) == ({"search", "fetch"}, 1)


def test_two_take_backs_at_once_lose_neither():
    deployed(saved("search"))
    one, two = deployed(saved("search", "shell")), deployed(saved("search", "shell", "fetch"))
    at_once(lambda: take_back_deploy(RESPONDER, one.pk), lambda: take_back_deploy(OTHER, two.pk))
    assert tools_in() == {"search"}


def test_of_two_narrowings_at_once_the_second_cannot_reopen_the_first():
    deployed(saved("search", "fetch"))
    one, two = saved("search"), saved("fetch")
    deploys = at_once(lambda: requested(one), lambda: requested(two, by=OTHER))
    assert sorted(deploy.status for deploy in deploys) == ["applied", "waiting"]


def test_of_two_approvals_against_one_base_only_one_lands():
    one, two = saved("search"), saved("fetch")

    def approving(deploy):
        def job():
            with suppress(Conflict):
                approve_deploy(APPROVER, deploy.pk, reason="Reviewed")

        return job

    at_once(approving(requested(one)), approving(requested(two)))
    assert sorted(Deploy.objects.values_list("status", flat=True)) == ["applied", "void"]


def test_versions_and_grants_made_at_once_are_neither_lost_nor_doubled():
    one, two, *_ = at_once(lambda: saved("search"), lambda: saved("fetch"), granted, granted)
    assert ({one.number, two.number}, Grant.objects.count()) == ({1, 2}, 1)


def test_a_replay_holds_no_lock_and_is_made_again_if_the_fleet_changed(store, monkeypatch):
    deployed(saved("search", "fetch"))
    store.write([stored_event(tool="fetch", role="analyst")])
    narrow, wide = saved("search"), saved("search", "fetch", "shell")
    replay = submitting.replay

    def overtaken(*arguments):
        assert not connection.in_atomic_block
        requested(narrow, by=OTHER)
        return replay(*arguments)

    monkeypatch.setattr(submitting, "replay", overtaken)
    deploy = requested(wide)
    assert (deploy.base_version, recorded_replay(APPROVER, deploy).newly_allowed) == (narrow, 1)
