import pytest
from rest_framework.test import APIClient

from sandwatch.tokens import pinned_root_hash
from trust import keys
from trust.actors import SYSTEM
from trust.errors import Forbidden, NotFound, Unauthenticated
from trust.people.actions import set_active, set_roles
from trust.tokens.actions import create_token, revoke_token
from trust.tokens.models import Token
from trust.tokens.queries import authenticate


def test_a_token_is_kept_only_as_a_hash_and_stops_when_revoked(db):
    token, secret = create_token(SYSTEM, "runner", "r-1", fleet="eu")
    assert secret[8:44] not in str(Token.objects.values()[0])
    assert pinned_root_hash(secret) == keys.root_hash()
    actor = authenticate(f"Bearer {secret}")
    assert (actor.label, actor.fleet) == ("runner:r-1", "eu")
    revoke_token(SYSTEM, token.pk)
    with pytest.raises(Unauthenticated, match="revoked"):
        authenticate(f"Bearer {secret}")


def test_a_persons_token_follows_their_roles_and_ends_with_their_account(person):
    _, secret = create_token(SYSTEM, "user", person("responder", tenants=["acme"]).name)
    set_roles(SYSTEM, "responder", ["viewer"])
    actor = authenticate(f"Bearer {secret}")
    assert (actor.roles, actor.scope.tenants) == ({"viewer"}, {"acme"})
    set_active(SYSTEM, "responder", active=False)
    with pytest.raises(Unauthenticated, match="disabled"):
        authenticate(f"Bearer {secret}")


def test_nobody_mints_for_another_person_or_beyond_their_own_tenants(person):
    admin, limited = person("admin").actor, person("responder", tenants=["acme"]).actor
    with pytest.raises(Forbidden, match="only their own"):
        create_token(admin, "user", "responder")
    with pytest.raises(Forbidden, match="cannot reach"):
        create_token(limited, "user", "responder", tenants=["globex"])
    with pytest.raises(Forbidden, match="role admin"):
        create_token(limited, "runner", "r-1")


def test_a_limited_token_cannot_revoke_its_owners_wider_one(person):
    wide, _ = create_token(SYSTEM, "user", person("admin").name)
    narrow, _ = create_token(SYSTEM, "user", "admin", tenants=["acme"])
    with pytest.raises(NotFound):
        revoke_token(narrow.actor, wide.pk)
    assert revoke_token(narrow.actor, narrow.pk).revoked_at


def test_people_list_and_revoke_only_their_own_tokens(api):
    admin, viewer = api("admin"), api("viewer")
    minted = admin.post("/api/v1/tokens", {"kind": "shipper", "name": "viewer"}, format="json")
    assert [t["kind"] for t in viewer.get("/api/v1/tokens").json()["results"]] == ["user"]
    revoke = f"/api/v1/tokens/{minted.json()['id']}/revoke"
    assert (viewer.post(revoke).status_code, admin.post(revoke).status_code) == (404, 200)


@pytest.mark.parametrize("route", ["alerts", "audit", "channels", "events", "runners", "toggles"])
def test_reading_takes_a_persons_token(db, store, route):
    runner = {"Authorization": f"Bearer {create_token(SYSTEM, 'runner', 'r-1')[1]}"}
    replies = [
        APIClient().get(f"/api/v1/{route}", headers=headers)
        for headers in ({}, {"Authorization": "Bearer unknown"}, runner)
    ]
    assert [reply.status_code for reply in replies] == [401, 401, 403]
    assert all(reply.json()["error"] for reply in replies)


def test_a_sign_in_cookie_alone_changes_nothing_through_the_api(person):
    client = APIClient(enforce_csrf_checks=True)
    client.force_login(person("admin"))
    assert client.get("/api/v1/tokens").status_code == 200
    reply = client.post("/api/v1/tokens", {"kind": "user", "name": "admin"}, format="json")
    assert (reply.status_code, "CSRF" in reply.json()["error"]) == (403, True)
