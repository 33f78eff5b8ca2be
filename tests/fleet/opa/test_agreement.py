"""The Rego policy, in a real OPA, against the decision function."""

import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import msgspec
import pytest

from fleet.opa.document import OPA_KINDS, state_document
from sandwatch.control.state import Grant, Policy, Restriction, State
from sandwatch.policy.bundle import Bundle, Tool
from sandwatch.policy.decision import DENY_REASONS, Call, decide
from sandwatch.policy.hosts import normalise_target

NOW = datetime.now(UTC)
TIMES = [NOW - timedelta(hours=1), NOW + timedelta(hours=1)]
TOOLS, ROLES, ENDPOINTS = ["shell", "fetch", "sql"], ["analyst", "ops", ""], ["/a", "/b", ""]
USERS, SESSIONS, TENANTS = ["u-1", "u-2", ""], ["s-1", "s-2", ""], ["acme", "globex", ""]
TARGETS = ["example.org", "a.example.org:8443", "bücher.example", "10.0.0.1", "[2001:db8::1]:443"]
RULES = [*TARGETS, "*.example.org", "example.org:*", "example.org:80"]
HOSTS = [
    *("example.org", "EXAMPLE.org.", "example.org..", "a.example.org", "b.a.example.org"),
    *("badexample.org", "example.org.evil.test", ".example.org", "xn--bcher-kva.example"),
    *("10.0.0.1", "10.0.0.1.", "010.0.0.1", "10.0.0.2", "0xa.0.0.1", "167772161", "10.1"),
    *("[2001:db8::1]", "[2001:DB8:0::1]", "2001:db8::1", "[::ffff:10.0.0.1]", "[fe80::1%eth0]"),
    *("[example.org]", "exa mple.org", "example.org\n", "*.example.org", "a" * 64 + ".example.org"),
]
PORTS = ["", "", "", ":443", ":8443", ":80", ":0443", ":000443", ":0", ":65536", ":", ":x"]
FORMS = [
    *("{}", "{}", "{}", "https://{}/path?q#f", "HTTP://{}", "ftp://{}", "wss://me:pw@{}/"),
    *("https://{}@evil.test/", "https://evil.test\\@{}/", "https://evil.test#@{}", "{}/path"),
]


def some(rng, values):
    return tuple(rng.sample(values, rng.randint(0, len(values))))


def any_toggle(rng):
    kind = rng.choice([*OPA_KINDS, "block_destination", "invalidate_sessions"])
    terms = {
        "disable_tool": {"target": rng.choice(TOOLS)},
        "restrict_tool": {"target": rng.choice(TOOLS), "roles": some(rng, ROLES[:2])},
        "block_destination": {"target": normalise_target(rng.choice(TARGETS))},
        "invalidate_sessions": {
            "user": rng.choice(USERS),
            "session": rng.choice(SESSIONS),
            "started_before": rng.choice([NOW, None]),
        },
    }
    return Restriction(
        id="t",
        kind=kind,
        tenant=rng.choice(TENANTS),
        runner=rng.choice(["", "", "r-1", "r-2"]),
        expires_at=rng.choice([None, None, *TIMES]),
        **terms.get(kind, {}),
    )


def any_state(rng):
    tools = {
        name: Tool(
            roles={role: some(rng, ["/a", "/b", "*"]) for role in some(rng, ["analyst", "*"])},
            tags=some(rng, ["irreversible", "sends_outside"]),
            calls_per_session=rng.choice([None, None, 0, 2]),
        )
        for name in rng.sample(TOOLS, 2)
    }
    bundle = Bundle(
        name="default",
        owner="platform",
        tools=tools,
        egress=some(rng, RULES),
        calls_per_session=rng.choice([None, None, 2]),
        confirm_irreversible=rng.random() < 0.8,
    )
    grants = [
        Grant(
            id=f"g-{number}",
            user=rng.choice(USERS),
            session=rng.choice(SESSIONS),
            tenant=rng.choice(TENANTS),
            tools=some(rng, TOOLS),
            hosts=some(rng, RULES),
            expires_at=rng.choice(TIMES),
        )
        for number in range(rng.randint(0, 4))
    ]
    return State(
        fleet="default",
        revision=7,
        toggles=tuple(any_toggle(rng) for _ in range(rng.randint(0, 3))),
        policy=Policy(label="default@1", bundle=bundle) if rng.random() < 0.9 else None,
        mode=rng.choice(["enforce", "enforce", "observe"]),
        grants=tuple(grants),
    )


def any_destination(rng):
    return rng.choice(FORMS).format(rng.choice(HOSTS) + rng.choice(PORTS))


def any_call(rng):
    is_egress = rng.random() < 0.4
    return {
        "type": "egress" if is_egress else "tool_call",
        "tool": rng.choice(TOOLS),
        "destination": any_destination(rng) if is_egress or rng.random() < 0.2 else "",
        "role": rng.choice(ROLES),
        "endpoint": rng.choice(ENDPOINTS),
        "user": rng.choice(USERS),
        "session": rng.choice(SESSIONS),
        "session_started": rng.choice([None, NOW, *TIMES]),
        "tenant": rng.choice(TENANTS),
        "confirmed": rng.random() < 0.3,
        "session_calls": rng.randint(0, 2),
        "session_tool_calls": rng.randint(0, 2),
    }


@pytest.fixture
def opa(start_opa, request):
    opa = start_opa(str(request.config.rootpath / "fleet/opa/rego"))
    opa.put(
        "policies/many",
        data="package many\nall := [d | some c in input.calls; "
        "d := data.sandwatch.decision with input as c]",
    )
    return opa


def answers(opa, state, calls):
    opa.put("data/sandwatch/state", json=state_document(state, "r-1"))
    return opa.ask("many/all", calls=msgspec.to_builtins(calls))


def agreed_reasons(opa, state, calls):
    for call, theirs in zip(calls, answers(opa, state, calls), strict=True):
        ours = decide(state, Call(time=NOW, runner="r-1", **call))
        names = ("reason", "would_deny", "grant", "message")
        expected = {"allow": ours.allowed} | {name: getattr(ours, name) for name in names}
        assert {name: theirs[name] for name in expected} == expected, (call, state)
        yield ours.reason


def test_opa_agrees_on_generated_states_and_calls(opa):
    rng, seen = random.Random(4), Counter()
    for _ in range(120):
        seen.update(agreed_reasons(opa, any_state(rng), [any_call(rng) for _ in range(25)]))
    assert seen.keys() == {DENY_REASONS[kind] for kind in OPA_KINDS} | {
        *("", "tool_not_allowed", "destination_not_allowed"),
        *("budget_exceeded", "confirmation_required"),
    }


def test_opa_agrees_on_every_spelling_of_a_destination(opa):
    spellings = [host + port for host in HOSTS for port in sorted(set(PORTS))]
    spellings += [form.format(host) for host in HOSTS for form in sorted(set(FORMS))]
    calls = [{"type": "egress", "destination": each} for each in spellings]
    blocks = [
        Restriction(id="t", kind="block_destination", target=normalise_target(each))
        for each in TARGETS
    ]
    policy = Policy(label="default@1", bundle=Bundle(name="a", owner="b", egress=tuple(RULES)))
    for parts in ({"toggles": tuple(blocks)}, {"policy": policy, "mode": "enforce"}):
        state = State(fleet="default", revision=1, **parts)
        assert len(set(agreed_reasons(opa, state, calls))) == 2


def test_what_rego_cannot_read_is_refused(opa):
    block = Restriction(id="t", kind="block_destination", target="xn--bcher-kva.example")
    calls = [
        {"destination": "BÜCHER.example"},
        {"tool": {"name": "shell"}},
        {"tool": "shell", "user": 31},
        {"tool_name": "shell"},
        {"type": "tool_call"},
    ]
    found = answers(opa, State(fleet="default", revision=1, toggles=(block,)), calls)
    assert [each["reason"] for each in found] == ["destination_blocked", *["invalid_input"] * 4]


def test_a_session_is_judged_by_toggles_alone(opa):
    state = State(
        fleet="default",
        revision=1,
        toggles=(Restriction(id="t", kind="invalidate_sessions", session="s-1"),),
        policy=Policy(label="default@1", bundle=Bundle(name="default", owner="platform")),
        mode="enforce",
    )
    found = answers(opa, state, [{"type": "session", "session": each} for each in ("s-1", "s-2")])
    assert [each["reason"] for each in found] == ["session_invalidated", ""]
