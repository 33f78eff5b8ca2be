from urllib.parse import urlsplit

import pytest
from django.test import Client

from evidence.packs.accounts import altered_accounts
from fleet.reviews.second import require_second_person
from trust.actors import SYSTEM
from trust.errors import Conflict, Forbidden
from trust.people.actions import set_active
from trust.people.invitations import confirm_person, invite, invite_again
from trust.people.queries import get_user
from trust.people.recovery import recover_admin
from trust.tokens.actions import create_token


def works(link):
    return Client().post(urlsplit(link).path).status_code == 302


def joined(inviter, name):
    user, link = invite(inviter, name, ["admin"])
    assert works(link)
    return user.actor


def counts_as_second(actor, first):
    try:
        require_second_person(actor, [first.name], tenant="", refusal="asked")
    except Forbidden:
        return False
    return True


def test_an_admin_invites_through_the_api_and_a_new_link_ends_the_old(api):
    admin, terms = api("admin"), {"name": "lead", "roles": ["viewer"], "tenants": ["acme"]}
    assert api("responder").post("/api/v1/people", terms, format="json").status_code == 403
    first = admin.post("/api/v1/people", terms, format="json").json()
    again = f"/api/v1/people/{first['id']}/invite"
    second = admin.post(again).json()
    assert [works(each["link"]) for each in (first, second, second)] == [False, True, False]
    assert admin.post(again).status_code == 409
    listed = admin.get("/api/v1/people").json()["results"][0]
    assert (listed["tenants"], listed["is_invited"], "link" in listed) == (["acme"], False, False)
    assert not admin.post(f"/api/v1/people/{first['id']}/disable").json()["is_active"]


def test_an_invitation_is_no_way_into_an_account_that_exists(person):
    admin = person("admin").actor
    person("approver")
    with pytest.raises(Conflict):
        invite(admin, "approver", ["viewer"])
    with pytest.raises(Conflict):
        invite_again(admin, "approver")


def test_disabling_an_admin_ends_their_open_invitations(person):
    _, link = invite(person("admin").actor, "spare", ["admin"])
    set_active(SYSTEM, "admin", active=False)
    assert not works(link)


def test_an_admin_cannot_invite_their_own_second_person(person):
    admin, other = person("admin").actor, person("admin", "other-admin").actor
    child = joined(admin, "child")
    grandchild = joined(child, "grandchild")
    pairs = [(child, admin), (admin, child), (grandchild, admin), (grandchild, child)]
    assert not any(counts_as_second(*pair) for pair in pairs)
    assert counts_as_second(child, other)
    for related in (admin, child, grandchild):
        with pytest.raises(Forbidden):
            confirm_person(related, "child")
    confirm_person(other, "child")
    assert [counts_as_second(*pair) for pair in pairs] == [True, True, True, False]


def test_the_shell_recovers_an_admin_without_its_old_credentials(person):
    user = person("viewer", "owner", tenants=["acme"])
    token, _ = create_token(SYSTEM, "user", "owner")
    with pytest.raises(Forbidden):
        recover_admin(user.actor, "owner")
    assert works(recover_admin(SYSTEM, "owner"))
    token.refresh_from_db()
    user = get_user("owner")
    assert (user.roles, user.tenants, token.works) == (["viewer", "admin"], None, False)
    set_active(SYSTEM, "owner", active=False)
    assert all(works(recover_admin(SYSTEM, name)) for name in ("owner", "spare"))
    assert altered_accounts() == []
