import secrets

import pytest

from trust.actors import SYSTEM
from trust.errors import Busy, Conflict, Forbidden, Invalid
from trust.people import sign_in, throttle
from trust.people.actions import create_user, set_active, set_own_password, set_roles


def link_secret(name):
    return sign_in.create_link(SYSTEM, name).rpartition("/")[2]


def test_a_link_works_once_and_not_after_a_day(person, time_machine):
    time_machine.move_to("2026-03-02")
    user = person("viewer")
    used, kept = link_secret("viewer"), link_secret("viewer")
    assert sign_in.redeem_link(used) == user
    with pytest.raises(Forbidden):
        sign_in.redeem_link(used)
    time_machine.shift(sign_in.LINK_LIFETIME)
    with pytest.raises(Forbidden):
        sign_in.redeem_link(kept)


def test_not_even_an_admin_can_make_a_link_and_become_someone_else(person):
    with pytest.raises(Forbidden):
        sign_in.create_link(person("admin").actor, person("approver").name)


def test_there_is_no_password_until_one_is_set_and_guessing_pauses_it(person, time_machine):
    time_machine.move_to("2026-03-02")
    user, password = person("viewer"), secrets.token_urlsafe()
    assert not user.has_usable_password()
    with pytest.raises(Invalid, match="too short"):
        set_own_password(user.actor, password[:8])
    set_own_password(user.actor, password)
    for _ in range(throttle.FROM_ONE_PLACE):
        with pytest.raises(Forbidden):
            sign_in.check_password("viewer", "", throttle.Origin())
    with pytest.raises(Busy):
        sign_in.check_password("viewer", password, throttle.Origin())
    time_machine.shift(throttle.WINDOW)
    assert sign_in.check_password("viewer", password, throttle.Origin()) == user


@pytest.mark.parametrize("name", ["", "System", "runner:r-1", "a b", "gh" + "p_" + "a1B2c3" * 6])
def test_a_name_cannot_pass_for_a_machine_or_hold_a_secret(db, name):
    with pytest.raises(Invalid):
        create_user(SYSTEM, name, ["viewer"])


def test_the_last_admin_cannot_lock_everyone_out(person):
    admin = person("admin").actor
    with pytest.raises(Conflict):
        set_roles(admin, "admin", ["viewer"])
    with pytest.raises(Conflict):
        set_active(admin, "admin", active=False)
    person("admin", "second-admin")
    assert set_roles(admin, "admin", ["viewer"]).roles == ["viewer"]
