"""Files that the emitters' own projects publish, against the readings that come with them.

They are not ours to ship. The test is skipped unless a folder of them is found.
"""

import os
from collections import Counter
from pathlib import Path

import pytest

from tests.support.pipeline import read
from trust.errors import Invalid

BESIDE = Path(__file__).parents[4] / "shared" / "data" / "emitters"
FOLDER = Path(os.environ.get("SANDWATCH_TEST_SAMPLES", BESIDE))
SOURCE_OF = {"linux-audit": "auditd"}

# By file: events by type and decision, skipped records, and values that some event must have.
READINGS = {
    "envoy/crowdsec-gateway-cri.log": ({"egress allow": 8, "egress": 2}, 0, ["proxy6.example.com"]),
    "envoy/gateway-direct-response.ndjson": ({"egress": 1}, 0, ["direct_response"]),
    "envoy/osm-sidecar.ndjson": ({"egress allow": 1}, 0, ["2022-09-08T16:41:31.933000"]),
    "falco/blog-k8s-alerts.ndjson": ({"detection": 2}, 0, ["10.96.0.1:443"]),
    "falco/docs-shell-in-container.json": ({"detection": 1}, 0, ["default/kubecon"]),
    "falco/falcosidekick-readme.json": ({"detection": 1}, 0, ["2019-05-17T15:31:56.746609"]),
    "hubble/cilium-docs-dropped.ndjson": ({"egress deny": 1}, 1, ["default/xwing"]),
    "hubble/cpg-mixed-verdicts.ndjson": ({}, 5, []),
    # Of its two egress flows, one is a reply.
    "hubble/hubble-otel-10-flows.ndjson": ({"egress allow": 1}, 9, []),
    "hubble/hubble-otel-5-dns-flows.ndjson": ({"egress allow": 3}, 2, []),
    "linux-audit/libaudit-test3.log": ({"syscall deny": 1}, 16, ["i386:132"]),
    "linux-audit/libaudit-ubuntu16.log": ({"syscall deny": 1}, 2, ["docker-default"]),
    "linux-audit/spo-seccomp-avc.log": (
        {"syscall allow": 5, "file_access allow": 1, "file_access deny": 2},
        0,
        [],
    ),
    "ocsf/openshell-docs.ndjson": (
        {"egress allow": 1, "egress deny": 1, "other": 1},
        0,
        ["api.github.com:443", "httpbin.org:443"],
    ),
    "ocsf/openshell-shorthand.log": ({"egress allow": 2, "egress deny": 1, "other": 2}, 2, []),
    "opa/captured-1.17-upload.json": ({"tool_call allow": 3, "tool_call deny": 3}, 0, []),
    "opa/docs-upload-body.json": ({"other allow": 1}, 0, ["2018-01-01T00:00:00"]),
    "opa/docs-upload-body.json.gz": ({"other allow": 1}, 0, ["2018-01-01T00:00:00"]),
    "opa/osm-envoy-console.ndjson": (
        {"egress allow": 1, "egress deny": 1},
        0,
        ["bookstore.bookstore:14001"],
    ),
    "otlp/kagent-tempo-export.json": ({"tool_call": 1}, 85, ["helm_list_releases"]),
    "otlp/plumbline-claude-code-traces.json": ({}, 3, []),
    "otlp/plumbline-claude-code-traces.pb": ({}, 3, []),
    "otlp/plumbline-dotnet-agent-traces.json": ({"tool_call": 1}, 2, ["call_synthetic_7f"]),
    "otlp/plumbline-dotnet-agent-traces.pb": ({"tool_call": 1}, 2, ["call_synthetic_7f"]),
    "otlp/spec-events.json": ({"other": 1}, 0, []),
    "otlp/spec-logs.json": ({"other": 1}, 0, ["2018-12-13T14:51:00.300000"]),
    "otlp/spec-trace.json": ({}, 1, []),
    "squid/logstash-native.log": ({"egress allow": 4}, 0, []),
    "squid/metron-denied.log": ({"egress deny": 1}, 0, ["search.yahoo.com:443"]),
    "squid/metron-native.log": ({"egress allow": 5}, 0, ["774546 bytes"]),
    "tetragon/docs-exec.ndjson": ({"tool_call": 1}, 0, ["/usr/bin/curl", "default/xwing"]),
    "tetragon/docs-file-access.ndjson": ({"file_access": 1}, 0, ["/etc/passwd", "file-monitoring"]),
    "tetragon/docs-process-lifecycle.ndjson": ({"tool_call": 1, "tool_result": 1}, 0, []),
    "tetragon/docs-syscalls.ndjson": ({"syscall": 2}, 0, ["__x64_sys_setgid", "__x64_sys_setuid"]),
}
NOT_WIRE_FORMATS = [
    "agent-cli-attributes/claude-code-2.1.220.json",
    "agent-cli-attributes/codex-0.142.4.json",
]
CUSTOM_SQUID = "squid/gh-aw-firewall-custom.log"

pytestmark = pytest.mark.skipif(not FOLDER.is_dir(), reason="the public samples are not here")


def test_every_file_has_a_reading():
    names = {str(path.relative_to(FOLDER)) for path in FOLDER.glob("*/*")}
    assert names == {*READINGS, *NOT_WIRE_FORMATS, CUSTOM_SQUID}


@pytest.mark.parametrize("name", READINGS)
def test_a_sample_is_recognised_and_read(name):
    kinds, skipped, values = READINGS[name]
    events, report = read((FOLDER / name).read_bytes(), "auto")
    folder = name.partition("/")[0]
    assert (report.source, report.rejected) == (SOURCE_OF.get(folder, folder), [])
    assert Counter(f"{e.type} {e.decision or ''}".strip() for e in events) == kinds
    assert (report.skipped, len({event.id for event in events})) == (skipped, len(events))
    found = [getattr(event, field) for event in events for field in event.__struct_fields__]
    found += [event.time.replace(tzinfo=None).isoformat() for event in events]
    found.append(f"{sum(event.bytes_in or 0 for event in events)} bytes")
    assert [value for value in values if value not in found] == []


@pytest.mark.parametrize("name", NOT_WIRE_FORMATS)
def test_what_is_no_wire_format_is_refused_with_the_cause(name):
    with pytest.raises(Invalid, match="resourceLogs"):
        read((FOLDER / name).read_bytes(), "auto")


def test_a_custom_squid_format_is_refused_and_not_misread():
    events, report = read((FOLDER / CUSTOM_SQUID).read_bytes(), "auto")
    assert (events, ["`logformat`" in bad.error for bad in report.rejected]) == ([], [True] * 3)
