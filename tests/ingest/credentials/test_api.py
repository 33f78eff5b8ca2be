import pytest

from ingest.credentials.actions import mark_rotating, record_hook_result
from ingest.credentials.models import Credential
from tests.support.leaks import OUTBOUND, fingerprint, token
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry

URL = "/api/v1/credentials"


def post(client, path="", **body):
    return client.post(URL + path, body, format="json")


def audited():
    return list(AuditEntry.objects.filter(action__startswith="credential.").order_by("id"))


def test_a_limited_reader_sees_only_their_own_tenants_side(leak, api):
    shared = leak(tenant="globex", variable="GLOBEX_TOKEN", session="s-9", **OUTBOUND)
    post(api("responder", tenants=["globex"]), f"/{shared}/state", state="rotating", note="Ours")
    leak()
    other = leak(1, tenant="globex")
    viewer = api("viewer", tenants=["acme"])
    reply = viewer.get(URL)
    [row] = reply.json()["results"]
    assert (row["events"], row["left"], row["locators"]) == (1, False, ["GH_TOKEN"])
    assert not any(word in reply.text.lower() for word in ("globex", "s-9", "ours", "responder"))
    assert viewer.get(URL, {"left": "true"}).json()["results"] == []
    assert viewer.get(f"{URL}/{other}").status_code == 404
    [whole] = api("admin").get(URL, {"left": "true"}).json()["results"]
    assert (whole["events"], whole["state_note"]) == (2, "Ours")


def test_the_list_pages_and_filters(leak, api):
    leak(*range(3))
    viewer = api("viewer")
    first = viewer.get(URL, {"limit": 2, "state": "exposed", "kind": "github_token"}).json()
    assert len(first["results"] + viewer.get(first["next"]).json()["results"]) == 3
    assert viewer.get(URL, {"state": "rotated"}).json()["results"] == []


def test_a_state_is_set_once_by_someone_who_covers_all_its_tenants(leak, api):
    path = f"/{leak()}/state"
    leak(tenant="globex")
    assert post(api("viewer"), path, state="rotated").status_code == 403
    assert post(api("responder", "own", ["acme"]), path, state="rotated").status_code == 403
    responder = api("responder")
    assert post(responder, path, state="unseen").status_code == 400
    for _ in range(2):
        assert post(responder, path, state="rotated", note=token(1)).json()["state"] == "rotated"
    [entry] = audited()
    assert (entry.actor, entry.details["after"]) == ("responder", "rotated")
    assert token(1) not in entry.body + Credential.objects.get().state_note


@pytest.mark.parametrize("form", ["{}", " {}\n", "export GH_TOKEN={}"])
def test_a_pasted_value_is_found_and_not_kept(leak, api, caplog, form):
    caplog.set_level("DEBUG")
    known = leak()
    reply = post(api("responder"), "/lookup", value=form.format(token()))
    assert (reply.json()["seen"], reply.json()["credential"]["fingerprint"]) == (True, known)
    [entry] = audited()
    assert (entry.action, entry.target) == ("credential.looked_up", known)
    assert token() not in reply.text + entry.body + caplog.text


def test_a_look_up_keeps_to_scope_and_to_post(leak, api):
    leak(tenant="globex")
    responder = api("responder", tenants=["acme"])
    found = post(responder, "/lookup", value=token()).json()
    assert found == {"fingerprint": fingerprint(), "seen": False, "credential": None}
    assert responder.get(f"{URL}/lookup").status_code == 405
    assert post(api("viewer"), "/lookup", value=token()).status_code == 403


def test_a_look_up_finds_what_only_events_hold(leak, api):
    leak()
    Credential.objects.all().delete()
    found = post(api("responder"), "/lookup", value=token()).json()
    assert (found["seen"], found["credential"]) == (True, None)


def test_a_name_given_in_advance_is_there_when_it_leaks(leak, api):
    admin = api("admin")
    named = post(admin, name="Release bot", value=token()).json()
    assert (named["fingerprint"], named["state"]) == (fingerprint(), "unseen")
    assert post(admin, "/lookup", value=token()).json()["seen"] is False
    assert post(admin, f"/{fingerprint()}/state", state="rotated").status_code == 409
    leaked = admin.get(f"{URL}/{leak()}").json()
    assert (leaked["title"], leaked["state"]) == ("GitHub token (Release bot)", "exposed")
    assert all(token() not in entry.body for entry in audited())


def test_taking_away_the_name_of_an_unseen_credential_forgets_it(api):
    admin = api("admin")
    assert post(admin, name="Typo", fingerprint="a" * 16).status_code == 200
    assert post(admin, name="", fingerprint="a" * 16).status_code == 200
    assert not Credential.objects.exists()
    limited = api("responder", tenants=["acme"])
    assert post(limited, name="Ours", fingerprint="a" * 16).status_code == 403


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"name": "Bot"}, "either"),
        ({"name": "Bot", "fingerprint": token()}, "16 lower-case hex"),
        ({"name": "the marmalade one", "value": "marmalade"}, "holds the credential"),
        ({"name": "Bot", "value": f"{token()} {token(1)}"}, "2 secrets"),
        ({"name": "Bot", "value": token() * 500}, "16,384"),
        ({"name": "a b " * 50, "value": token()}, "longer than 120"),
    ],
)
def test_a_bad_name_is_refused_without_an_echo(api, body, cause):
    reply = post(api("admin"), **body)
    assert (reply.status_code, cause in reply.text, token() in reply.text) == (400, True, False)


def test_only_a_hooks_revocation_makes_it_rotated(leak):
    known = leak()
    assert mark_rotating(SYSTEM, known).credential.state == "rotating"
    failed = record_hook_result(known, revoked=False, detail=f"{token(1)} was refused " * 200)
    assert failed.credential.state == "exposed"
    assert token(1)[:12] not in failed.state_note + audited()[-1].body
    assert record_hook_result(known, revoked=True, detail="").credential.state == "rotated"
    assert record_hook_result(known, revoked=False, detail="late").credential.state == "rotated"
