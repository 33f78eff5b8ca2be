"""An install with one of everything, for the whole install and for each tenant that is added."""

import json
from datetime import timedelta
from urllib.parse import quote

from django.utils import timezone

from evidence.packs.actions import request_pack
from evidence.packs.building import build_next
from evidence.retention.actions import place_hold
from evidence.reviews.actions import pick_gate
from evidence.reviews.follow_ups import add_item, add_note
from evidence.reviews.queries import digest_of, record_of
from fleet.grants.actions import request_grant, revoke_grant
from fleet.opa.actions import hold_opa
from fleet.runners.enrolment import enrol
from fleet.runners.models import LEASE, Lease
from fleet.toggles.actions import lift_toggle, set_toggle
from ingest.credentials.actions import name_credential
from ingest.importing import import_events
from ingest.mappings.actions import save_mapping
from ingest.seals.sealing import seal_pending
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.detection.running import run_detectors
from runbooks.folding import fold_events
from runbooks.notifications.actions import add_channel
from runbooks.silences.actions import start_silence
from runbooks.tuning.actions import add_rule, preview_detector
from sandwatch.control.messages import Enrolment
from tests.support import leaks, policy, reviews
from tests.support.alerts import raised
from trust.actors import SYSTEM
from trust.people.actions import create_user
from trust.tokens.actions import create_token

MAPPING = "fields: {time: ts}"


def add_shared_parts(hook_url):
    """What belongs to no tenant. Returns the values that name those things in requests."""
    policy.deployed(policy.saved("search", prompts=policy.prompts(triage="first")))
    in_force = policy.deployed(policy.saved("search", "shell", prompts=policy.prompts(triage="b")))
    waiting = policy.requested(policy.saved("search", "shell", "python"), by=policy.AUTHOR)
    hold_opa(SYSTEM, reason="Restored")
    add_channel(SYSTEM, "hook", "webhook", {"url": hook_url})
    save_mapping(SYSTEM, "mapped", MAPPING)
    add_rule(SYSTEM, name="shells", series={"tool": ["sudo"]}, count=5, severity="ticket")
    now = timezone.now().replace(microsecond=0)
    times = {"start": now - timedelta(days=1), "end": now, "later": now + timedelta(hours=1)}
    return {
        "deploy": in_force.pk,
        "waiting_deploy": waiting.pk,
        "preview": preview_detector(SYSTEM, "deny_rate", limits={}).pk,
        "hook": hook_url,
        "bundle": quote(policy.source("search")),
        "today": now.date(),
        **{name: f"{time:%Y-%m-%dT%H:%M:%SZ}" for name, time in times.items()},
    }


def add_tenant(tenant, scale=1, shared_leak="shared"):
    """Each text of the tenant's holds its name. Returns the values that name its things."""
    person = create_user(SYSTEM, f"{tenant}-lead", ["responder"], tenants=[tenant]).actor
    runner = create_token(SYSTEM, "runner", f"{tenant}-runner", tenants=[tenant])[0]
    gone = create_token(SYSTEM, "runner", f"{tenant}-gone", tenants=[tenant])[0]
    for token in (runner, gone):
        enrol(token, Enrolment(instance="i-1", enforces=["disable_tool"]))
    Lease.objects.filter(token=gone).update(renewed_at=timezone.now() - 2 * LEASE)
    why, session = f"Because of {tenant}", f"{tenant}-session"

    def ask(**terms):
        terms = {"tenant": tenant, "tools": [f"{tenant}-tool"], "minutes": 30, **terms}
        return request_grant(person, kind="sandbox", reason=why, **terms)[0]

    def toggle(kind, **terms):
        return set_toggle(person, kind=kind, tenant=tenant, reason=why, confirmed=True, **terms)[0]

    used, waiting = ask(emergency=True, session=session), ask(user=f"{tenant}-user")
    _send_events(tenant, runner.actor, used.uid, scale, shared_leak)
    used = revoke_grant(person, used.pk, reason=why)
    lift_toggle(person, toggle("disable_tool", target=f"{tenant}-old").pk)
    in_force = toggle("disable_tool", target=f"{tenant}-tool")
    fold_events()
    run_detectors()
    name_credential(SYSTEM, f"{tenant}-key", fingerprint=leaks.fingerprint(tenant))
    closed = raised(tenant=tenant, title=why, fleet="default")
    resolve(person, closed.pk, resolution="true_incident", note=why)
    until = timezone.now() + timedelta(hours=1)
    silence = start_silence(person, signal="tool_mix", tenant=tenant, reason=why, expires_at=until)
    review = reviews.counted(by=person, tenant=tenant)
    add_note(person, review.pk, text=why)
    item = add_item(person, review.pk, text=why, owner=person.name, due=None)
    review = pick_gate(person, review.pk, **reviews.GATE | {"change": why})
    seal_pending()
    period = {"start": timezone.now() - timedelta(days=1), "end": timezone.now()}
    pack = request_pack(person, tenant=tenant, events=True, **period)
    build_next()
    alerts = Alert.objects.filter(tenant=tenant, resolved_at=None)
    return {
        "tenant": tenant,
        "session": session,
        "person": person.name,
        "gone_runner": gone.name,
        "token": create_token(SYSTEM, "user", person.name)[0].pk,
        "runner_token": runner.pk,
        "alert": alerts.filter(suggested_toggle__isnull=False).exclude(detector="").first().pk,
        "other_alert": raised(tenant=tenant, title=why, fleet="default").pk,
        "closed_alert": closed.pk,
        "silence": silence.pk,
        "toggle": in_force.pk,
        "grant": used.pk,
        "waiting_grant": waiting.pk,
        "exception": used.exception_id,
        "fingerprint": leaks.fingerprint(tenant),
        "secret": leaks.token(tenant),
        "review": review.pk,
        "digest": digest_of(record_of(review)),
        "item": item.pk,
        "pack": pack.pk,
        "hold": place_hold(SYSTEM, reason=why, tenant=tenant).pk,
    }


def _send_events(tenant, sender, grant, scale, shared_leak):
    """Half of them share their role, endpoint, tool and host with every other tenant's."""
    fields = ("project", "user", "role", "endpoint", "tool", "session", "sandbox", "resource")
    own = {name: f"{tenant}-{name}" for name in fields}
    common = own | {"role": "analyst", "endpoint": "/v1/agent", "tool": "shell"}
    kinds = [
        {"type": "tool_call", "decision": "allow", "grant": grant},
        *[{"type": "tool_call", "decision": "deny", "reason": f"{tenant}_reason"}] * 20,
        {"type": "egress", "decision": "allow", "destination": f"{tenant}.example:443"},
        {"type": "egress", "decision": "allow", "destination": "example.org:443", "bytes_out": 900},
        {"type": "egress", "decision": "allow", "destination": f"{tenant}-host:22"},
        {"type": "retrieval", "decision": "allow", "sensitivity": "restricted"},
        {"type": "input", "decision": "deny", "excerpt": f"{tenant} " * 20},
        {"type": "resource_limit", "reason": "memory"},
        {"type": "probe", "attributes": {"name": f"{tenant}_probe", "result": "fail"}},
        {"type": "tool_result", "excerpt": f"{tenant}_TOKEN={leaks.token(tenant)}"},
        {"type": "tool_result", "excerpt": f"{tenant}_SHARED={leaks.token(shared_leak)}"},
        {"type": "other", "time": "never"},
    ]
    time = (timezone.now() - timedelta(seconds=90)).isoformat()
    events = [
        {"time": time, "tenant": tenant, "excerpt": tenant, **who, **kind}
        for who in (own, common)
        for kind in kinds * scale
    ]
    import_events(sender, "native", json.dumps(events).encode())
