import pytest

from sandwatch.control.state import Restriction, State
from sandwatch.policy.decision import Call, decide


def state(**toggle):
    restriction = Restriction(**{"id": "t", "kind": "disable_tool", "target": "shell", **toggle})
    return State(fleet="default", revision=1, toggles=(restriction,))


@pytest.mark.parametrize(
    ("toggle", "allowed"),
    [
        ({}, False),
        ({"target": "shel"}, True),
        ({"tenant": "acme"}, False),
        ({"tenant": "globex"}, True),
        ({"runner": "r-1"}, False),
        ({"runner": "r-2"}, True),
        ({"tenant": "acme", "runner": "r-2"}, True),
        ({"kind": "a_later_kind"}, True),
    ],
)
def test_a_toggle_stops_only_the_calls_in_its_scope(toggle, allowed):
    verdict = decide(state(**toggle), Call(tool="shell", tenant="acme", runner="r-1"))
    assert verdict.allowed is bool(verdict) is allowed


def test_the_end_user_is_not_told_the_cause():
    verdict = decide(state(), Call(tool="shell"))
    assert verdict.reason == "tool_disabled"
    assert verdict.message == "This action is not available right now."
