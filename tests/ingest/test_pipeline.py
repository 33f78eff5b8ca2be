import json

import pytest

from ingest.pipeline import Upload, prepare
from ingest.receipts import Receipt
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM, Actor
from trust.scope import Scope

EVENT = {"time": "2026-03-02 10:00:00", "type": "tool_call"}
GOOD = json.dumps(EVENT).encode()


def run(body, source="native", actor=SYSTEM):
    receipt = Receipt(0, 0, [])
    data = body if isinstance(body, bytes) else json.dumps(body, indent=2).encode()
    events = list(prepare(Upload(actor, source, data), receipt, Redactor(b"k" * 32), b"k" * 32))
    return events, {bad.index: bad.error for bad in receipt.rejected}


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


@pytest.mark.parametrize(
    ("path", "result", "decision", "reason"),
    [
        ("a/allow", True, "allow", ""),
        ("a/allow", "false", "deny", ""),
        ("a/allow", None, None, ""),
        ("/a/deny", True, "deny", ""),
        ("a/deny", [], "allow", ""),
        ("a/deny", ["no shell"], "deny", "no shell"),
        ("a", {"allow": False, "reason": "quota"}, "deny", "quota"),
        ("a", {"allow": True, "deny": [{"msg": "root"}]}, "deny", "root"),
    ],
)
def test_opa_results_become_decisions(path, result, decision, reason):
    record = {"timestamp": EVENT["time"], "path": path, "result": result, "input": {"tool": "sh"}}
    [event], _ = run([record], "opa")
    assert (event.decision, event.reason, event.tool) == (decision, reason, "sh")


@pytest.mark.parametrize(
    ("body", "attributes", "expected"),
    [
        ("claude_code.tool_decision", {"decision": "reject"}, ("tool_call", "deny")),
        ("claude_code.tool_result", {"decision": "accept"}, ("tool_result", None)),
        ("", {"event.name": "codex.tool_decision", "decision": "approved"}, ("tool_call", "allow")),
        ("text", {"sandwatch.type": "egress", "decision": "deny"}, ("egress", "deny")),
        ("text", {"type": "audit"}, ("other", None)),
    ],
)
def test_otlp_logs_are_mapped(body, attributes, expected):
    pairs = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    record = {"observedTimeUnixNano": 10**18, "body": {"stringValue": body}, "attributes": pairs}
    [event], _ = run({"resourceLogs": [{"scopeLogs": [{"logRecords": [record]}]}]}, "otlp")
    assert (event.type, event.decision) == expected
