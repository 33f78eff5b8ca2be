from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.utils import timezone
from standardwebhooks import Webhook

from fleet.tasks import sweep
from fleet.toggles.actions import lift_toggle, set_toggle
from fleet.toggles.models import Rotation, Toggle
from ingest.credentials.actions import look_up, name_credential, set_state
from ingest.credentials.models import Credential
from tests.support.server import serving
from trust.actors import SYSTEM
from trust.errors import Forbidden, Invalid, NotFound
from trust.http.inbound import Response, Route
from trust.http.router import Router
from trust.http.webhooks import new_secret
from trust.models import AuditEntry
from trust.redaction import server_redactor

FINGERPRINT = "0123456789abcdef"
ROTATE = {"kind": "rotate_credential", "target": FINGERPRINT, "reason": "Leak", "confirmed": True}
REVOKED = Response.json({"revoked": True, "detail": "Key 7 is gone."})


@pytest.fixture
def hook(transactional_db, store, settings):
    """Gives its `answers` in turn, and keeps the calls whose signature is right."""
    hook = SimpleNamespace(answers=[], calls=[])
    settings.ROTATION_HOOK_SECRET = secret = new_secret()

    async def answer(request):
        message = Webhook(secret).verify(await request.body(2**16), request.headers)
        hook.calls.append((request.headers["webhook-id"], message))
        return hook.answers.pop(0)

    with serving(Router([Route("POST", "/rotate", answer, tag="")], [], None)) as url:
        settings.ROTATION_HOOK_URL = f"{url}/rotate"
        yield hook


def leaked(*tenants, fingerprint=FINGERPRINT):
    now = timezone.now()
    credential = Credential.objects.create(fingerprint=fingerprint, kind="jwt", state="exposed")
    for tenant in tenants:
        credential.sightings.create(tenant=tenant, first_seen_at=now, last_seen_at=now)


def standing():
    return Rotation.objects.get().status, Credential.objects.get().state


def test_a_rotation_is_one_signed_call_whose_result_reaches_the_register(hook, api):
    leaked("acme")
    hook.answers, responder = [REVOKED], api("responder")
    first = responder.post("/api/v1/toggles", ROTATE, format="json")
    assert standing() == ("pending", "rotating")
    for _ in range(2):
        again = responder.post("/api/v1/toggles", ROTATE, format="json")
        assert (again.status_code, again.json()["id"]) == (200, first.json()["id"])
        sweep()
    [(_, message)] = hook.calls
    assert (message["data"]["fingerprint"], message["data"]["kind"]) == (FINGERPRINT, "jwt")
    assert standing() == ("revoked", "rotated")
    shown = responder.get(f"/api/v1/toggles/{first.json()['id']}").json()
    assert (shown["in_force"], shown["rotation"]["detail"]) == (False, "Key 7 is gone.")


def test_a_busy_hook_is_asked_again_when_it_said(hook, time_machine):
    leaked("acme")
    hook.answers = [Response(503, headers={"Retry-After": "120"}), REVOKED]
    set_toggle(SYSTEM, **ROTATE)
    for calls in (1, 1, 2):
        sweep()
        assert len(hook.calls) == calls
        time_machine.move_to(timezone.now() + timedelta(seconds=70))
    assert hook.calls[0] == hook.calls[1]
    assert standing() == ("revoked", "rotated")


@pytest.mark.parametrize(
    ("answer", "minutes_late"),
    [
        (Response.json({"revoked": False}), 0),
        (Response(204), 0),
        (Response(404), 0),
        (Response(500), 61),
    ],
)
def test_only_the_hooks_word_counts_as_a_revocation(hook, time_machine, answer, minutes_late):
    leaked("acme")
    hook.answers = [answer]
    set_toggle(SYSTEM, **ROTATE)
    time_machine.move_to(timezone.now() + timedelta(minutes=minutes_late, seconds=1))
    sweep()
    assert standing() == ("failed", "exposed")
    assert set_toggle(SYSTEM, **ROTATE)[1]


def test_a_secret_in_the_hooks_answer_is_not_kept(hook):
    secret = "ghp_" + "a1B2c3D4e5F6" * 3
    hook.answers = [Response.json({"revoked": True, "detail": f"Now {secret}"})]
    set_toggle(SYSTEM, **ROTATE)
    sweep()
    kept = str([list(table.objects.values()) for table in (Rotation, Toggle, AuditEntry)])
    assert ("Now [redacted" in kept, secret in kept) == (True, False)


def test_a_cancelled_rotation_is_not_sent(hook):
    leaked("acme")
    lift_toggle(SYSTEM, set_toggle(SYSTEM, **ROTATE)[0].pk)
    sweep()
    assert (hook.calls, standing()) == ([], ("cancelled", "exposed"))


def test_nobody_rotates_a_credential_beyond_their_tenants(hook, person):
    limited = person("responder", tenants=["acme"]).actor
    with pytest.raises(NotFound):
        set_toggle(limited, **ROTATE, tenant="acme")
    leaked("acme", "globex")
    with pytest.raises(Forbidden):
        set_toggle(limited, **ROTATE, tenant="acme")
    assert not Toggle.objects.exists()


@pytest.mark.parametrize("value", ["", "wrong"])
@pytest.mark.parametrize("name", ["ROTATION_HOOK_URL", "ROTATION_HOOK_SECRET"])
def test_the_click_names_a_wrong_setting(db, settings, name, value):
    settings.ROTATION_HOOK_URL, settings.ROTATION_HOOK_SECRET = "http://127.0.0.1/", new_secret()
    setattr(settings, name, value)
    with pytest.raises(Invalid, match=f"SANDWATCH_{name}"):
        set_toggle(SYSTEM, **ROTATE)


def test_asking_the_hook_again_does_not_reopen_a_rotated_credential(hook):
    leaked("acme")
    set_state(SYSTEM, FINGERPRINT, "rotated")
    hook.answers = [Response.json({"revoked": False})]
    set_toggle(SYSTEM, **ROTATE)
    sweep()
    assert standing() == ("failed", "rotated")


def test_a_bare_password_is_kept_out_of_what_is_written_about_it(hook):
    password = "marmalade" + "-toast"
    fingerprint = server_redactor().fingerprint(password)
    leaked("acme", fingerprint=fingerprint)
    hook.answers = [Response.json({"revoked": True, "detail": f"Dropped '{password}'."})]
    set_toggle(SYSTEM, **ROTATE | {"target": fingerprint, "reason": f"Someone pasted {password}"})
    sweep()
    set_state(SYSTEM, fingerprint, "exposed", note=f"Still {password}, it seems")
    with pytest.raises(Invalid, match="holds the credential"):
        name_credential(SYSTEM, f"db {password}", fingerprint=fingerprint)
    assert look_up(SYSTEM, f'"{password}"').seen
    kept = [list(model.objects.values()) for model in (AuditEntry, Credential, Rotation, Toggle)]
    assert password not in str(kept)
