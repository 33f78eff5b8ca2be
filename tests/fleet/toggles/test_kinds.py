from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.reviews.models import ExceptionRecord
from fleet.states.models import Fleet
from fleet.tasks import sweep
from fleet.toggles import reaching
from fleet.toggles.actions import lift_toggle, set_toggle
from fleet.toggles.kinds import KINDS, NEEDS_CONFIRMATION
from fleet.toggles.models import Toggle
from fleet.toggles.queries import list_toggles, reach
from sandwatch.policy.decision import DENY_REASONS
from tests.support.control import (
    HandRunner,
    disable,
    runner_token,
    signed_state,
    toggled,
    wait_until_confirmed,
)
from tests.support.events import stored_event
from trust.actors import SYSTEM
from trust.errors import Invalid
from trust.models import AuditEntry

pytestmark = pytest.mark.django_db
HOUR = timedelta(hours=1)
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3
# By kind: its terms, its description, and how many of `traffic` it touches.
EXAMPLES = {
    "disable_tool": ({"target": "shell"}, "Disable shell everywhere", 2),
    "restrict_tool": ({"target": "shell", "roles": ["ops"]}, "Restrict shell to ops everywhere", 1),
    "throttle_calls": ({"limit": 1}, "Throttle all tools to 1 call a minute everywhere", 3),
    "throttle_bytes": (
        {"limit": 1000, "target": "example.org"},
        "Throttle egress to example.org to 1,000 bytes a minute everywhere",
        2,
    ),
    "block_destination": ({"target": "Example.ORG.:443"}, "Block example.org:443 everywhere", 1),
    "cut_egress": ({"fleet": "default"}, "Cut all egress in fleet default", 3),
    "invalidate_sessions": ({"user": "u-1"}, "Invalidate all sessions of user u-1 everywhere", 1),
    "quarantine_runner": ({"runner": "r-1"}, "Quarantine all calls on runner r-1", 4),
    "stop_everything": ({"tenant": "acme"}, "Stop all calls for tenant acme", 1),
}


def traffic():
    return [
        stored_event(tool="shell", role="analyst", user="u-1", tenant="acme"),
        stored_event(tool="shell", role="ops", runner="r-2"),
        stored_event(tool="fetch", destination="https://A.example.org/x"),
        stored_event(type="egress", destination="example.org:80"),
        stored_event(type="egress", destination="badexample.org:443"),
        stored_event(type="tool_result", tool="shell", user="u-1", tenant="acme"),
    ]


def test_the_table_has_every_kind_that_runners_know():
    assert {kind for kind, spec in KINDS.items() if spec.reaches_runners} == set(DENY_REASONS)
    assert set(EXAMPLES) == set(DENY_REASONS)


def test_each_kind_says_what_it_does_and_what_it_would_touch(store):
    runner_token("r-1")
    store.write(traffic())
    for kind, (terms, description, calls) in EXAMPLES.items():
        assert reach(SYSTEM, kind=kind, **terms).calls == calls, kind
        toggle = toggled(kind, **terms)
        assert (toggle.description, toggled(kind, **terms)) == (description, toggle)


def test_a_slow_reach_is_reused_but_never_across_scopes(store, person, monkeypatch):
    monkeypatch.setattr(reaching, "_reused", {})
    monkeypatch.setattr(reaching, "SLOW_SECONDS", 0)
    monkeypatch.setattr(reaching, "REUSE_FACTOR", 10**9)
    for _ in range(2):
        store.write(traffic())
        assert reach(SYSTEM, kind="stop_everything").calls == 5
    assert reach(person("viewer", tenants=["acme"]).actor, kind="stop_everything").calls == 2


def test_a_real_client_obeys_each_kind_until_it_is_lifted(console):
    client = console.client()
    call = {"role": "analyst", "user": "u-1", "tenant": "acme", "destination": "example.org"}
    for kind, (terms, _, _) in EXAMPLES.items():
        toggle = toggled(kind, **terms)
        wait_until_confirmed(toggle)
        verdicts = [client.check("shell", bytes_out=600, **call) for _ in range(2)]
        assert verdicts[1].reason == DENY_REASONS[kind]
        wait_until_confirmed(lift_toggle(SYSTEM, toggle.pk))
        assert client.check("shell", **call).allowed


def test_an_id_that_looks_like_a_secret_is_kept_redacted_and_still_matches(console):
    client, toggle = console.client(), toggled("invalidate_sessions", session=SECRET)
    wait_until_confirmed(toggle)
    assert client.check("shell", session=SECRET).reason == "session_invalidated"
    assert client.check("shell", session=SECRET.replace("F6", "F7")).allowed
    assert SECRET not in str([*Toggle.objects.values(), *AuditEntry.objects.values()])


def test_every_kind_is_adopted_whole_after_a_restore(console):
    runner_token("r-1")
    later = timezone.now() + HOUR
    lost = [
        toggled(kind, expires_at=later, **each[0]).restriction for kind, each in EXAMPLES.items()
    ]
    Toggle.objects.all().delete()
    HandRunner(console, state=signed_state(fleet="default", revision=1, toggles=lost))
    assert [toggle.restriction for toggle in Toggle.objects.order_by("id")] == lost


@pytest.mark.parametrize(
    ("kind", "terms", "cause"),
    [
        ("cut_egress", {"target": "example.org"}, "takes no target"),
        ("restrict_tool", {"target": "shell"}, "Name the roles"),
        ("restrict_tool", {"target": "shell", "roles": "ops"}, "list"),
        ("throttle_calls", {"limit": 0}, "from 1"),
        ("block_destination", {"target": "https://example.org/"}, "no scheme or path"),
        ("block_destination", {"target": f"{SECRET}.example.org"}, "parent domain"),
        ("invalidate_sessions", {}, "session or user or tenant"),
        ("quarantine_runner", {}, "Name the runner"),
        ("rotate_credential", {"target": SECRET}, "never the secret"),
        ("cut_egress", {"expires_at": timezone.now()}, "in the past"),
    ],
)
def test_wrong_terms_are_refused_with_the_cause(kind, terms, cause):
    with pytest.raises(Invalid, match=cause):
        toggled(kind, **terms)


def test_three_kinds_ask_for_one_confirmation(api):
    assert {"rotate_credential", "invalidate_sessions", "stop_everything"} == NEEDS_CONFIRMATION
    responder, stop = api("responder"), {"kind": "stop_everything", "reason": "Worm"}
    refused = responder.post("/api/v1/toggles", stop, format="json")
    assert (refused.status_code, "confirmed" in refused.json()["error"]) == (400, True)
    confirmed = responder.post("/api/v1/toggles", stop | {"confirmed": True}, format="json")
    assert confirmed.status_code == 201


def test_a_lift_is_one_exception_and_an_expiry_is_none(console, person, time_machine):
    HandRunner(console)
    lifted, expiring = disable(tenant="acme"), disable(expires_at=timezone.now() + HOUR)
    responder = person("responder").actor
    for _ in range(2):
        lift_toggle(responder, lifted.pk)
    time_machine.move_to(timezone.now() + HOUR)
    assert not list_toggles(SYSTEM, in_force=True)
    sweep()
    assert list_toggles(SYSTEM).get(pk=expiring.pk).lifted_at == expiring.expires_at
    assert not Fleet.objects.get().placements.filter(lift_revision=None)
    found = ExceptionRecord.objects.values_list("kind", "subject", "actor", "tenant")
    assert list(found) == [("toggle_lifted", str(lifted.pk), "responder", "acme")]


def test_of_two_expiries_the_later_holds():
    now = timezone.now()
    first = disable(expires_at=now + HOUR)
    assert disable(expires_at=now + HOUR + timedelta(seconds=1)) == first
    lasting = disable()
    assert disable(expires_at=now + HOUR) == lasting != first
    assert list(list_toggles(SYSTEM, in_force=True)) == [lasting]


def test_invalidating_again_takes_in_the_sessions_begun_since(time_machine):
    terms = {"kind": "invalidate_sessions", "user": "u-1", "reason": "Theft", "confirmed": True}
    first, _ = set_toggle(SYSTEM, **terms)
    time_machine.move_to(timezone.now() + HOUR)
    second, created = set_toggle(SYSTEM, **terms, expires_at=timezone.now() + HOUR)
    assert (created, second.expires_at) == (True, None)
    assert second.restriction.started_before >= first.started_before + HOUR
