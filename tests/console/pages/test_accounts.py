import re

import pytest
from django.test import Client

from trust.errors import Unauthenticated
from trust.people.queries import get_user
from trust.tokens.models import Token
from trust.tokens.queries import authenticate

PASSWORD = "-".join(["long", "enough", "to", "pass"])


def shown_secret(reply):
    return re.search(r"<pre>(sw\w+)</pre>", reply.text)[1]


def test_setting_a_password_keeps_one_signed_in(signed_in):
    client = signed_in("viewer")
    assert "differ" in client.post("/account", {"password": PASSWORD, "again": "x"}).text
    assert "too short" in client.post("/account", {"password": "x", "again": "x"}).text
    reply = client.post("/account", {"password": PASSWORD, "again": PASSWORD}, follow=True)
    assert "Your password is set" in reply.text
    assert get_user("viewer").check_password(PASSWORD)


def test_ones_own_token_is_shown_once_and_can_be_revoked(signed_in):
    client = signed_in("viewer")
    minted = client.post("/account", {"mint": ""})
    secret = shown_secret(minted)
    assert "no-store" in minted["Cache-Control"]
    assert secret not in client.get("/account").text
    revoke = f"/tokens/{Token.objects.get().pk}/revoke"
    signed_in("responder").post(revoke)
    assert authenticate(f"Bearer {secret}").name == "viewer"
    client.post(revoke)
    with pytest.raises(Unauthenticated):
        authenticate(f"Bearer {secret}")


def test_an_admin_mints_a_shipper_token_for_some_tenants(signed_in):
    form = {"kind": "shipper", "name": "collector", "tenants": "acme, globex"}
    actor = authenticate(f"Bearer {shown_secret(signed_in('admin').post('/tokens', form))}")
    assert (actor.label, actor.scope.as_list()) == ("shipper:collector", ["acme", "globex"])


def test_an_admin_adds_changes_and_disables_a_person(signed_in):
    admin = signed_in("admin")
    admin.post("/people", {"name": "on-call", "roles": ["viewer"]})
    admin.post("/people/on-call/roles", {"roles": ["responder", "auditor"]})
    admin.post("/people/on-call/disable")
    user = get_user("on-call")
    assert (user.roles, user.is_active) == (["responder", "auditor"], False)
    assert "changed the roles of </span>on-call" in admin.get("/audit").text


def test_an_admin_invites_a_person_and_changes_their_tenants(signed_in):
    admin = signed_in("admin")
    reply = admin.post("/people", {"name": "lead", "roles": ["viewer"], "tenants": "acme"})
    link = re.search(r"/sign-in/swl_\w+", reply.text)[0]
    assert link not in admin.get("/people").text
    assert Client().post(link).url == "/"
    assert admin.post("/people/lead/confirm").status_code == 403
    admin.post("/people/lead/tenants", {"tenants": ""})
    admin.post("/people/admin/tenants", {"tenants": "acme"})
    assert (get_user("lead").tenants, get_user("admin").tenants) == (None, None)
    assert " to every tenant" in admin.get("/audit").text


def test_a_person_mints_a_narrow_token_and_rotates_it(signed_in):
    client = signed_in("responder")
    assert "1 to 730 days" in client.post("/account", {"mint": "", "days": "0"}).text
    old = shown_secret(client.post("/account", {"mint": "", "roles": "viewer", "days": "7"}))
    rotated = client.post(f"/tokens/{Token.objects.get().pk}/rotate", {"overlap_hours": "0"})
    assert authenticate(f"Bearer {shown_secret(rotated)}").roles == {"viewer"}
    with pytest.raises(Unauthenticated, match="expired"):
        authenticate(f"Bearer {old}")


def test_a_refused_form_comes_back_as_it_was_typed(signed_in):
    reply = signed_in("admin").post("/people", {"name": "on call", "roles": ["auditor"]})
    assert reply.status_code == 400
    assert "starts with a letter or digit" in reply.text
    assert 'value="on call"' in reply.text
    assert 'value="auditor" checked' in reply.text


def test_a_refresh_leaves_a_message_for_the_page_that_is_loading(signed_in):
    admin = signed_in("admin")
    admin.post("/people/admin/roles", {"roles": []})
    admin.get("/fleet", headers={"HX-Request": "true"})
    assert "Give one or more of the roles" in admin.get("/people").text
