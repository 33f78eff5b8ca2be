import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.sources.registry import SOURCES
from tests.support.pipeline import run
from trust.actors import Actor
from trust.errors import Invalid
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


NAMES = st.sampled_from(
    [
        "time",
        "type",
        "timestamp",
        "input",
        "result",
        "bundles",
        "labels",
        "attributes",
        "redactions",
        "kind",
        "key",
        "value",
        "body",
        "stringValue",
        "intValue",
        "arrayValue",
        "kvlistValue",
        "values",
        "name",
        "timeUnixNano",
        "startTimeUnixNano",
        "traceId",
        "spanId",
        "status",
        "error",
        "path",
        "tool",
        "allow",
        "deny",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | NAMES,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize("source", SOURCES)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(odd=st.dictionaries(NAMES, VALUES, max_size=3), noise=st.binary(max_size=30))
def test_no_record_stops_its_neighbour_and_no_bytes_crash_a_source(source, odd, noise):
    good = EVENT | {"timestamp": EVENT["time"], "timeUnixNano": 10**18}
    body = [good | odd, good]
    if source == "otlp":
        body = {"resourceLogs": [{"scopeLogs": [{"logRecords": body}]}]}
    events, rejected = run(body, source)
    assert (len(events) + len(rejected), 1 in rejected) == (2, False)
    with suppress(Invalid):
        run(noise, source)
