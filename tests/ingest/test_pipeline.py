import json

import pytest

from tests.support.pipeline import run
from trust.actors import Actor
from trust.scope import Scope

EVENT = {"time": "2026-03-02 10:00:00", "type": "tool_call"}
GOOD = json.dumps(EVENT).encode()


@pytest.mark.parametrize("layout", [b"[%b,%b,%b]", b"%b\r\n%b\n\n%b\n"], ids=["array", "lines"])
@pytest.mark.parametrize(
    ("cause", "bad"),
    [
        ("larger", b'{"a":"%b"}' % (b"x" * 2**20)),
        ("nested", b'{"a":%b}' % (b"[" * 32 + b"]" * 32)),
        ("nested", b'{"a":%b}' % (b"[" * 9000 + b"]" * 9000)),
        ("UTF-8", b'{"a":"\xff"}'),
        ("valid JSON", b'{"a":}'),
        ("`type`", b'{"type":"private"}'),
        ("`time`", b'{"time":"03/04/2026"}'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_costs_only_itself(layout, cause, bad):
    events, rejected = run(layout % (GOOD, bad, GOOD))
    assert (len({event.id for event in events}), list(rejected)) == (2, [1])
    assert cause in rejected[1]
    assert "private" not in rejected[1]


def test_a_limited_token_sends_only_for_its_tenant_and_sets_no_server_field():
    shipper = Actor("shipper", "logs", Scope.of(["acme"]), fleet="eu")
    [event], rejected = run([EVENT | {"fleet": "us"}, EVENT | {"tenant": "globex"}], actor=shipper)
    assert (event.tenant, event.fleet, event.attributes) == ("acme", "eu", {"fleet": "us"})
    assert list(rejected) == [1]


def test_a_runner_limited_to_several_tenants_can_still_report_its_drops():
    runner = Actor("runner", "r-1", Scope.of(["acme", "globex"]))
    report = EVENT | {"type": "other", "reason": "events_dropped", "count": 3}
    [event], rejected = run([report, EVENT], actor=runner)
    assert (event.attributes, list(rejected)) == ({"count": 3}, [1])
