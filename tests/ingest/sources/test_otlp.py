import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from ingest.sources.otlp import weighing
from tests.support.pipeline import run
from trust.actors import Actor
from trust.errors import Invalid, TooLarge

PROTOBUF = {"content_type": "application/x-protobuf", "otlp_signal": "traces"}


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


def test_a_failed_tool_span_is_the_same_undecided_call_in_protobuf_and_json():
    pairs = {"mcp.method.name": "tools/call", "error.type": "tool_error", "server.address": "mcp"}
    request = ExportTraceServiceRequest()
    span = (
        request.resource_spans.add()
        .scope_spans.add()
        .spans.add(
            name="tools/call search",
            trace_id=bytes.fromhex("ab" * 16),
            span_id=bytes.fromhex("cd" * 8),
            start_time_unix_nano=1772446504120000000,
        )
    )
    for key, value in pairs.items():
        span.attributes.add(key=key).value.string_value = value
    twin = {
        "name": "tools/call search",
        "traceId": "AB" * 16,
        "spanId": "CD" * 8,
        "startTimeUnixNano": "1772446504120000000",
        "attributes": [{"key": key, "value": {"stringValue": v}} for key, v in pairs.items()],
    }
    [binary], _ = run(request.SerializeToString(), "otlp", **PROTOBUF)
    [text], _ = run({"resourceSpans": [{"scopeSpans": [{"spans": [twin]}]}]}, "otlp")
    assert (binary.id, binary.time) == (text.id, text.time)
    for event in (binary, text):
        assert (event.type, event.tool, event.decision) == ("tool_call", "search", None)


def test_a_body_that_is_no_protobuf_is_refused_whole():
    with pytest.raises(Invalid, match="protobuf"):
        run(b"\xff\xff\xff", "otlp", **PROTOBUF)


def logs(*groups):
    return {"resourceLogs": list(groups)}


def group(records, **resource):
    return {
        "resource": {"attributes": attributes(**resource)},
        "scopeLogs": [{"logRecords": records}],
    }


def attributes(**values):
    return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]


def test_common_attribute_names_neither_merge_misdate_nor_reject_records():
    record = {
        "timeUnixNano": 10**18,
        "attributes": attributes(id="42", time="250000000", runner="x"),
    }
    events, _ = run(logs(group([record, record])), "otlp", Actor("runner", "r-1"))
    assert len({event.id for event in events}) == 2
    assert {(e.time.year, e.runner, e.attributes["claimed_runner"]) for e in events} == {
        (2001, "r-1", "x")
    }


def test_a_malformed_resource_costs_only_itself():
    events, rejected = run(logs({"scopeLogs": 5}, group([{"timeUnixNano": 10**18}])), "otlp")
    assert (len(events), list(rejected)) == (1, [0])


def test_a_large_resource_repeated_for_many_records_is_too_large():
    body = logs(group([{"timeUnixNano": 10**18}] * 100, note="." * 900_000))
    with pytest.raises(TooLarge):
        run(body, "otlp")


def spans(*found):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(found)}]}]}


def span(number, name="tools/call search", parent=None, **more):
    ids = {
        "traceId": "ab" * 16,
        "spanId": f"{number:016}",
        "parentSpanId": parent and f"{parent:016}",
    }
    return {"name": name, "startTimeUnixNano": 10**18} | ids | more


def test_a_call_traced_by_agent_client_and_server_counts_once():
    served, client = span(3, parent=2, kind=2), span(2, parent=1, kind=3)
    events, _ = run(spans(served, client, span(1, "execute_tool search")), "otlp")
    assert [event.type for event in events] == ["tool_result", "tool_result", "tool_call"]
    assert len({event.call for event in events}) == 1


def test_a_server_that_exports_apart_reports_the_result_of_a_traced_clients_call():
    [call], _ = run(spans(span(2, kind=3)), "otlp")
    [result], _ = run(spans(span(3, parent=2, kind=2, flags=0x301)), "otlp")
    assert (call.type, result.type, result.call) == ("tool_call", "tool_result", call.call)


def test_a_server_alone_and_a_tool_within_a_tool_make_calls_of_their_own():
    alone, inner = span(3, parent=9, kind=2, flags=0x101), span(2, "tools/call fetch", parent=1)
    events, _ = run(spans(alone, inner, span(1, "execute_tool search")), "otlp")
    assert [event.type for event in events] == ["tool_call"] * 3


def test_a_coding_agents_network_decision_is_egress_and_its_housekeeping_is_skipped():
    decided = {"network.policy.decision": "deny", "server.address": "a.test", "server.port": "443"}
    records = [
        {"timeUnixNano": 10**18, "attributes": attributes(**{"event.name": name}, **more)}
        for name, more in {
            "codex.api_request": {},
            "codex.network_proxy.policy_decision": decided,
            "codex.sandbox_outcome": {"outcome": "denied"},
        }.items()
    ]
    events, _ = run(logs(group(records)), "otlp")
    assert [(e.type, e.decision, e.destination) for e in events] == [
        ("egress", "deny", "a.test:443"),
        ("tool_result", None, ""),
    ]


def test_the_collectors_file_of_framed_protobuf_is_read():
    request = ExportTraceServiceRequest()
    found = request.resource_spans.add().scope_spans.add().spans
    found.add(name="execute_tool sh", trace_id=b"t" * 16, start_time_unix_nano=10**18)
    message = request.SerializeToString()
    events, _ = run((len(message).to_bytes(4) + message) * 2, "auto")
    assert [event.tool for event in events] == ["sh", "sh"]


def test_gemini_reports_its_policys_refusal_as_an_error_which_unlike_others_is_a_denial():
    call = {"event.name": "gemini_cli.tool_call", "function_name": "run_shell_command"}
    records = [
        {"timeUnixNano": 10**18, "attributes": attributes(**call, error_type=error)}
        for error in ("policy_violation", "permission_denied")
    ]
    events, _ = run(logs(group(records)), "otlp")
    assert [event.decision for event in events] == ["deny", None]


def test_a_large_honest_message_is_not_taken_for_a_bomb(monkeypatch):
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    for _ in range(10):
        record = records.add(time_unix_nano=1, severity_number=9, flags=1, trace_id=b"\x12\0" * 8)
        record.attributes.add(key="k" * 200).value.string_value = "\x12\0" * 100
    data = request.SerializeToString()
    # A resource, a scope, and ten records with an attribute and its value.
    monkeypatch.setattr(weighing, "most_parts", lambda size: 32)
    weighing.check_parts(data, request.DESCRIPTOR)
    weighing.check_parts(data[:-300] + b"\xff" * 20, request.DESCRIPTOR)
    monkeypatch.setattr(weighing, "most_parts", lambda size: 31)
    with pytest.raises(TooLarge, match="over 31 parts"):
        weighing.check_parts(data, request.DESCRIPTOR)
