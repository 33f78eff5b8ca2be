import json

import pytest

from ingest.sources.mapping import read_mapping
from tests.support.emitters import FALCO, SQUID, TIME
from tests.support.pipeline import read
from trust.errors import Invalid

OWN = """
timezone: Europe/Paris
skip: {kind: [ping, Health]}
fields:
  time: [at, ts]
  tool: calls.0.name
  sandbox: k8s.pod.name
  tenant: {from: kubernetes.namespace_name, match: "^team-(.+)", default: shared}
  role: {value: analyst}
  decision: {from: ok, values: {true: allow, false: deny}}
"""
CALL = {"ts": "2026-03-02 11:00", "calls": [{"name": "sh"}], "k8s": {"pod.name": "sb"}, "ok": False}


def test_any_json_is_read_bare_or_wrapped():
    wrapped = {"log": json.dumps(CALL), "ts": TIME, "kubernetes": {"namespace_name": "team-acme"}}
    records = [CALL, wrapped, CALL | {"kind": "health"}, CALL | {"ok": "maybe"}, {"ok": True}]
    events, report = read(records, read_mapping("gateway", OWN))
    assert {(e.time.hour, e.type, e.tool, e.sandbox, e.role, e.decision) for e in events} == {
        (10, "tool_call", "sh", "sb", "analyst", "deny")
    }
    assert [(e.source, e.tenant) for e in events] == [("gateway", "shared"), ("gateway", "acme")]
    assert (report.skipped, [bad.index for bad in report.rejected]) == (1, [3, 4])


def test_a_mapping_supplies_what_a_format_lacks():
    text = """
    source: squid
    fields:
      tenant: {from: event.sandbox, values: {10.0.0.5: acme}, default: unknown}
      sandbox: host
      role: {default: crawler}
    """
    records = [{"log": SQUID, "host": "sb-1"}, {"log": SQUID.replace("0.0.5", "0.0.6")}]
    events, _ = read(records, read_mapping("proxy", text))
    assert [(e.tenant, e.sandbox, e.role, e.decision) for e in events] == [
        ("acme", "sb-1", "crawler", "deny"),
        ("unknown", "10.0.0.6", "crawler", "deny"),
    ]


def test_a_mapping_can_empty_a_field_for_some_values():
    text = "source: falco\nfields: {tool: {from: output_fields.proc.name, values: {curl: null}}}"
    [event], _ = read(FALCO, read_mapping("m", text))
    assert (event.tool, event.sandbox) == ("", "agents/sb-91")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "The mapping is empty"),
        ("fields: {tool: a}", "Line 1: .* `time`"),
        ("fields:\n  time: a\n  tol: b", "Line 3: This key is not one of"),
        ("fields:\n  time: a\n  time: b", "Line 3: .* twice"),
        ("fields:\n  time: a\n  decision: {value: maybe}", "Line 3: `decision` must be"),
        ("fields:\n  time: {from: a, match: '('}", "Line 2: `match`"),
        ("fields:\n  time: a\n  id: {value: x}", "count as one"),
        ("source: nginx", "`source` is one of"),
        ("source: squid\ntimezone: Mars", "Line 2: A time zone"),
        ("source: squid\n# ghp_" + "aB3dE6gH9" * 4, "Line 2: .* secret"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, cause):
    with pytest.raises(Invalid, match=cause):
        read_mapping("m", text)


def test_a_record_cannot_answer_for_its_envelope():
    mapping = read_mapping("m", "fields: {time: ts, tenant: envelope.namespace}")
    forged = {"ts": TIME, "namespace": "globex", "envelope": {"namespace": "globex"}}
    events, _ = read([{"log": json.dumps(forged), "namespace": "acme"}, forged], mapping)
    assert [event.tenant for event in events] == ["acme", ""]
