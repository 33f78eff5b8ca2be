from datetime import timedelta

import pytest
from django.utils import timezone
from rest_framework.test import APIClient

from fleet.runners.tokens import runner_tokens
from runbooks.alerts.models import Alert
from runbooks.policy_alerts.tokens import warn_of_expiring_tokens
from trust.actors import SYSTEM, Right
from trust.errors import Conflict, Forbidden, Invalid, NotFound, Unauthenticated
from trust.people.actions import set_active, set_roles
from trust.tokens import usage
from trust.tokens.actions import NEVER, create_token, revoke_token, rotate_token
from trust.tokens.models import Token
from trust.tokens.queries import authenticate


@pytest.fixture(autouse=True)
def _clock(db, time_machine, monkeypatch):
    time_machine.move_to("2026-03-02", tick=False)
    monkeypatch.setattr(usage, "_used", set())


def holder(secret):
    return authenticate(f"Bearer {secret}")


def test_a_token_expires_for_the_api_and_the_control_protocol(time_machine):
    _, secret = create_token(SYSTEM, "runner", "r-1", days=2)
    time_machine.shift(timedelta(days=2, seconds=-1))
    assert holder(secret).name == runner_tokens([f"Bearer {secret}"])[0].name == "r-1"
    time_machine.shift(1)
    with pytest.raises(Unauthenticated, match="expired at 2026-03-04"):
        holder(secret)
    assert isinstance(runner_tokens([f"Bearer {secret}"])[0], Unauthenticated)


def test_only_the_shell_mints_one_that_never_expires(person):
    assert create_token(SYSTEM, "shipper", "logs", days=NEVER)[0].expires_at is None
    with pytest.raises(Invalid, match="1 to 730 days"):
        create_token(person("admin").actor, "shipper", "logs", days=NEVER)


def test_both_work_through_the_overlap_and_only_the_new_one_after(api, time_machine):
    old, secret = create_token(SYSTEM, "runner", "r-1", fleet="eu", tenants=["acme"], days=30)
    admin, path = api("admin"), f"/api/v1/tokens/{old.pk}/rotate"
    time_machine.shift(timedelta(days=1))
    new = admin.post(path, {"overlap_hours": 2}, format="json").json()
    assert holder(secret) == holder(new["token"])
    assert new["expires_at"].startswith("2026-04-02")
    assert admin.post(path).status_code == 409
    time_machine.shift(timedelta(hours=2))
    assert holder(new["token"]).fleet == "eu"
    with pytest.raises(Unauthenticated):
        holder(secret)


def test_rotating_yields_nobody_elses_token_and_revives_none(person, time_machine):
    admin = person("admin").actor
    theirs, _ = create_token(SYSTEM, "user", person("approver").name, days=1)
    with pytest.raises(Forbidden):
        rotate_token(admin, theirs.pk)
    runner, _ = create_token(SYSTEM, "runner", "r-1")
    with pytest.raises(Forbidden):
        rotate_token(runner.actor, runner.pk)
    successor, _ = rotate_token(theirs.actor, theirs.pk)
    with pytest.raises(Forbidden, match="only itself"):
        rotate_token(theirs.actor, successor.pk)
    time_machine.shift(timedelta(days=1))
    with pytest.raises(Conflict, match="expired"):
        rotate_token(SYSTEM, successor.pk)


def test_a_token_held_to_a_role_cannot_shed_its_limits(person):
    wide, _ = create_token(SYSTEM, "user", person("admin").name)
    narrow, secret = create_token(SYSTEM, "user", "admin", roles=["responder"], days=1)
    actor = holder(secret)
    assert (actor.may(Right.RESPOND), actor.may(Right.ADMINISTER)) == (True, False)
    child, _ = create_token(actor, "user", "admin", days=700)
    assert (child.roles, child.expires_at) == (["responder"], narrow.expires_at)
    with pytest.raises(Forbidden):
        create_token(actor, "user", "admin", roles=["admin"])
    with pytest.raises(NotFound):
        revoke_token(actor, wide.pk)
    set_roles(SYSTEM, "admin", ["viewer"])
    assert holder(secret).roles == {"viewer"}


def test_enabling_a_person_again_brings_back_no_sign_in_or_token(person):
    browser = APIClient()
    browser.force_login(person("viewer"))
    _, secret = create_token(SYSTEM, "user", "viewer")
    for active in (False, True):
        set_active(SYSTEM, "viewer", active=active)
    assert browser.get("/api/v1/tokens").status_code == 401
    with pytest.raises(Unauthenticated, match="revoked"):
        holder(secret)


def test_a_use_costs_a_request_no_write(django_assert_num_queries):
    _, secret = create_token(SYSTEM, "shipper", "logs")
    with django_assert_num_queries(1):
        holder(secret)
    usage.save_uses()
    assert Token.objects.get().last_used_at == timezone.now()


def test_one_ticket_warns_of_the_tokens_in_use_that_have_no_successor(store, time_machine):
    minted = {name: create_token(SYSTEM, "runner", name) for name in ("used", "idle", "rotated")}
    holder(minted["used"][1]), holder(minted["rotated"][1])
    usage.save_uses()
    time_machine.shift(timedelta(days=350))
    warn_of_expiring_tokens()
    assert not Alert.objects.exists()
    time_machine.shift(timedelta(days=2))
    rotate_token(SYSTEM, minted["rotated"][0].pk)
    for _ in range(2):
        warn_of_expiring_tokens()
    assert Alert.objects.get().title == "Tokens in use expire on 2027-03-02: runner used"


def test_a_stolen_token_cannot_outlive_its_overlap_through_another(person, time_machine):
    stolen, secret = create_token(SYSTEM, "user", person("responder").name)
    rotate_token(SYSTEM, stolen.pk, overlap_hours=2)
    child, _ = create_token(holder(secret), "user", "responder")
    time_machine.shift(timedelta(hours=1))
    _, renewed = rotate_token(child.actor, child.pk)
    assert holder(renewed)
    time_machine.shift(timedelta(hours=1))
    with pytest.raises(Unauthenticated, match="expired"):
        holder(renewed)
