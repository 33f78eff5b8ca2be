import re
from urllib.parse import urlsplit

import pytest
from django.contrib.sessions.models import Session
from django.test import Client

from tests.support.authenticator import code_of
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.errors import Forbidden
from trust.people import recovery, throttle, totp
from trust.people.actions import create_user, set_active
from trust.people.invitations import invite
from trust.people.models import User
from trust.people.sign_in import create_link

PASSWORD = "-".join(["long", "enough", "to", "pass"])


@pytest.fixture(autouse=True)
def user(db, time_machine):
    time_machine.move_to("2026-03-02", tick=False)
    return create_user(SYSTEM, "on-call", ["responder"], password=PASSWORD)


@pytest.fixture
def enrolled(user, time_machine):
    """The authenticator's secret, and the recovery codes."""
    secret = totp.new_secret()
    _, codes = totp.enable_totp(user.actor, secret, code_of(secret))
    time_machine.shift(90)
    return secret, codes


def after_password(client=None):
    client = client or Client()
    client.post("/sign-in", {"name": "on-call", "password": PASSWORD, "next": "/fleet"})
    return client


def after_link(link=None):
    client = Client()
    client.post(urlsplit(link or create_link(SYSTEM, "on-call")).path)
    return client


def give(client, code):
    return client.post("/sign-in/code", {"code": code})


def is_in(client):
    statuses = client.get("/account").status_code, client.get("/api/v1/tokens").status_code
    assert statuses in [(200, 200), (302, 401)]
    return statuses == (200, 200)


def shown(reply):
    return re.search(r"<pre>(.*?)</pre>", reply.text, re.S)[1]


def test_setting_one_up_keeps_no_secret_readable_and_ends_other_sign_ins():
    client, other = after_password(), after_password()
    secret = shown(client.get("/account/authenticator"))
    assert secret not in str([session.get_decoded() for session in Session.objects.all()])
    mistyped = client.post("/account/authenticator", {"code": "é"})
    assert (mistyped.status_code, shown(mistyped)) == (400, secret)
    codes = shown(client.post("/account/authenticator", {"code": code_of(secret)})).split()
    assert (len(set(codes)), is_in(client), is_in(other)) == (10, True, False)
    kept = str([*User.objects.values(), *AuditEntry.objects.values()])
    assert not any(each in kept for each in (secret, codes[0], codes[0].replace("-", "")))
    assert give(after_password(), code_of(secret)).status_code == 400


@pytest.mark.parametrize("first_proof", [after_password, after_link])
def test_a_first_proof_opens_nothing_until_the_code_is_given(enrolled, first_proof):
    client = first_proof()
    assert not is_in(client)
    assert not AuditEntry.objects.filter(action="user.signed_in").exists()
    assert give(client, code_of(enrolled[0], steps_ahead=2)).status_code == 400
    assert give(client, code_of(enrolled[0])).status_code == 302
    assert is_in(client)
    assert AuditEntry.objects.latest("id").details["method"].endswith(" and code")


def test_no_code_works_twice_nor_an_earlier_one_after_it(enrolled):
    secret, codes = enrolled
    assert give(after_password(), code_of(secret)).url == "/fleet"
    assert give(after_password(), codes[0].upper()).url == "/fleet"
    for used in (code_of(secret), code_of(secret, steps_ahead=-1), codes[0]):
        assert give(after_password(), used).status_code == 400


def test_once_required_it_holds_for_old_sessions_passwords_links_and_invitations(person, settings):
    earlier = after_password()
    settings.REQUIRE_TOTP = True
    invited = after_link(invite(person("admin").actor, "newcomer", ["viewer"])[1])
    rival = after_password()
    assert not any(map(is_in, [earlier, rival, after_link(), invited]))
    for client in (invited, after_password()):
        secret = shown(client.get("/sign-in/code"))
        assert "Save your recovery codes" in give(client, code_of(secret)).text
        assert is_in(client)
    assert not is_in(earlier)
    assert rival.get("/sign-in/code").url == "/sign-in"


def test_a_half_done_sign_in_ends_with_time_and_with_the_account(enrolled, time_machine):
    slow = after_password()
    time_machine.shift(11 * 60)
    assert give(slow, code_of(enrolled[0])).url == "/sign-in"
    stopped = after_password()
    for active in (False, True):
        set_active(SYSTEM, "on-call", active=active)
    assert give(stopped, code_of(enrolled[0])).url == "/sign-in"


def test_guessing_codes_is_paused_but_not_for_a_link_or_the_persons_own_browser(enrolled):
    secret, codes = enrolled
    own = after_password()
    give(own, codes[0])
    own.post("/sign-out")
    for _ in range(throttle.FROM_ONE_PLACE):
        assert give(after_password(), "wrong").status_code == 400
    assert give(after_password(), code_of(secret)).status_code == 429
    assert give(after_password(own), code_of(secret)).status_code == 302
    assert give(after_link(), codes[1]).status_code == 302


def test_changing_it_takes_a_code(enrolled):
    secret, codes = enrolled
    client = after_password()
    give(client, code_of(secret))

    def change(what, code):
        return client.post("/account/authenticator", {what: "", "code": code})

    assert change("remove", "wrong").status_code == 400
    renewed = shown(change("renew", codes[0])).split()
    assert change("remove", codes[1]).status_code == 400
    assert change("remove", renewed[0]).status_code == 302
    assert is_in(after_password())


def test_only_the_shell_removes_a_lost_one(enrolled, person):
    lost = after_password()
    give(lost, code_of(enrolled[0]))
    with pytest.raises(Forbidden):
        recovery.reset_totp(person("admin").actor, "on-call")
    recovery.reset_totp(SYSTEM, "on-call")
    assert (is_in(lost), is_in(after_password())) == (False, True)
