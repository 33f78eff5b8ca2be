import pytest
from django.db import transaction

from console.backups.narrowings import narrow_again, read_narrowings
from evidence.retention.actions import place_hold
from evidence.retention.queries import holds_in_force
from tests.support.control import disable
from tests.support.policy import deployed, saved, state_of, tools_in
from trust.actors import SYSTEM
from trust.people.actions import create_user, set_active, set_roles, set_tenants
from trust.people.models import User
from trust.tokens.actions import create_token, revoke_token, rotate_token
from trust.tokens.models import Token


def test_what_was_forbidden_since_the_backup_stays_forbidden(person, store):
    person("admin")
    person("responder")
    leaked, rotated, _ = (create_token(SYSTEM, "shipper", name)[0] for name in "abc")
    deployed(saved("search", "shell"))
    place_hold(SYSTEM, reason="Before")

    with transaction.atomic():
        disable("fetch")
        deployed(saved("search"))
        revoke_token(SYSTEM, leaked.pk)
        rotate_token(SYSTEM, rotated.pk, overlap_hours=0)
        set_active(SYSTEM, "responder", active=False)
        place_hold(SYSTEM, reason="Since", tenant="acme")
        narrowings, held = read_narrowings(""), state_of().revision
        transaction.set_rollback(True)

    assert len(list(narrow_again(narrowings))) == 5
    assert ([toggle.target for toggle in state_of().toggles], tools_in()) == (["fetch"], {"search"})
    assert state_of().revision > held
    assert [token.name for token in Token.objects.all() if token.works] == ["c"]
    assert [user.name for user in User.objects.filter(is_active=True)] == ["admin"]
    assert sorted(hold.reason for hold in holds_in_force()) == ["Before", "Since"]


def restored(change):
    """What a restore says when the change came after its backup."""
    with transaction.atomic():
        change()
        narrowings = read_narrowings("")
        transaction.set_rollback(True)
    return "\n".join(narrow_again(narrowings))


@pytest.mark.parametrize(
    ("then", "later", "left"),
    [
        (["admin"], ["responder"], ["responder"]),
        (["responder", "approver"], ["approver"], ["approver"]),
        (["responder"], ["approver"], ["viewer"]),
        (["auditor"], ["admin"], ["auditor"]),
    ],
)
def test_roles_are_taken_away_again_and_none_is_given(db, then, later, left):
    create_user(SYSTEM, "on-call", then)
    said = restored(lambda: set_roles(SYSTEM, "on-call", later))
    assert User.objects.get().roles == left
    assert ("Roles taken away again: on-call" in said) == (left != then)
    assert "No admin is left" in said


@pytest.mark.parametrize(
    ("then", "later", "left"),
    [
        (None, ["acme"], (["acme"], True)),
        (["acme", "globex"], ["acme", "initech"], (["acme"], True)),
        (["acme"], None, (["acme"], True)),
        (["acme"], ["globex"], (["acme"], False)),
    ],
)
def test_tenants_are_taken_away_again_and_none_is_given(db, then, later, left):
    create_user(SYSTEM, "on-call", ["viewer"], tenants=then)
    restored(lambda: set_tenants(SYSTEM, "on-call", later))
    assert User.objects.values_list("tenants", "is_active").get() == left


@pytest.mark.parametrize(
    ("change", "has_password", "codes", "told"),
    [
        ({}, True, ["a", "b"], ""),
        ({"recovery_codes": ["b", "c"]}, True, ["b"], ""),
        ({"password": "new"}, False, ["a", "b"], "user link owner"),
        ({"totp_secret": "new", "recovery_codes": []}, False, [], "user reset-totp owner"),
    ],
)
def test_a_replaced_credential_does_not_sign_in_again(db, change, has_password, codes, told):
    create_user(SYSTEM, "owner", ["admin"])
    User.objects.update(password="old", totp_secret="old", recovery_codes=["a", "b"])
    said = restored(lambda: User.objects.update(**change))
    user = User.objects.get()
    assert (user.has_usable_password(), user.recovery_codes) == (has_password, codes)
    assert told in said if told else not said


def test_a_rotation_that_was_under_way_is_named(db):
    token = create_token(SYSTEM, "shipper", "logs")[0]
    assert "Rotate again" in restored(lambda: rotate_token(SYSTEM, token.pk, overlap_hours=1))
