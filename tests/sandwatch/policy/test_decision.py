import json
from datetime import UTC, datetime
from pathlib import Path

import msgspec
import pytest

from sandwatch.control.state import State
from sandwatch.events import Event
from sandwatch.policy.decision import DENY_REASONS, Call, Verdict, call_from_event, decide
from sandwatch.policy.hosts import normalise_target

VECTORS = json.loads((Path(__file__).parents[3] / "docs/decision-vectors.json").read_bytes())
NOW = datetime(2026, 3, 2, tzinfo=UTC)


@pytest.mark.parametrize("group", VECTORS["groups"], ids=lambda group: group["about"])
def test_the_published_vectors_hold(group):
    defaults = VECTORS["defaults"]
    state = msgspec.convert(defaults["state"] | group["state"], State)
    for case in group["cases"]:
        verdict = decide(state, msgspec.convert(defaults["call"] | case["call"], Call))
        assert verdict == Verdict(**defaults["verdict"] | case["verdict"]), case["call"]


def test_the_vectors_show_every_kind_of_toggle():
    cases = [case for group in VECTORS["groups"] for case in group["cases"]]
    assert {case["verdict"].get("reason") for case in cases} >= set(DENY_REASONS.values())


def test_the_end_user_is_not_told_the_cause():
    refusals = [Verdict(False, reason) for reason in (*DENY_REASONS.values(), "tool_not_allowed")]
    assert {verdict.message for verdict in refusals} == {"This action is not available right now."}
    assert not any(refusals)


def test_an_event_is_a_call_only_if_it_says_what_was_called():
    def call(type, **fields):
        return call_from_event(Event(time=NOW, type=type, **fields))

    attributes = {"confirmed": True, "session_started": NOW.isoformat()}
    assert call("tool_call", tool="shell", role="analyst", attributes=attributes) == Call(
        time=NOW, tool="shell", role="analyst", confirmed=True, session_started=NOW
    )
    muddled = {"confirmed": "no", "session_started": "yesterday"}
    assert call("egress", destination="example.org", bytes_out=-5, attributes=muddled) == Call(
        time=NOW, type="egress", destination="example.org"
    )
    assert call("tool_call") is call("egress") is call("tool_result", tool="shell") is None


@pytest.mark.parametrize(
    ("typed", "target"),
    [
        ("*.BÜCHER.example.", "xn--bcher-kva.example"),
        ("example.org:25", "example.org:25"),
        ("example.org:*", "example.org"),
        ("[2001:DB8:0::1]", "2001:db8::1"),
    ],
)
def test_a_toggles_host_has_one_spelling(typed, target):
    assert normalise_target(typed) == target == normalise_target(target)
