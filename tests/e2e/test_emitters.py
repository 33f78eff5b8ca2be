"""Unmodified OPA and OpenTelemetry, against a whole install."""

import json
import secrets
import socket
import subprocess
from contextlib import contextmanager, suppress

import requests
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.log_exporter import OTLPLogExporter
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.logs import LoggerProvider
from opentelemetry.sdk.logs.export import SimpleLogRecordProcessor
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from standardwebhooks import Webhook

from tests.support.install import bearer
from tests.support.programs import find_program
from tests.support.receiver import receiving
from tests.support.waiting import wait_for

JSON = {"Content-Type": "application/json"}
POLICY = """
package agent

default decision := {"allow": false, "reason": "tool_not_allowed"}

decision := {"allow": true} if input.tool != "shell"
"""


def planted_token():
    return "gh" + "p_" + secrets.token_hex(18)


@contextmanager
def running_opa(program, install):
    """Yields a function that asks OPA for a decision."""
    config = {
        "services": {
            "sandwatch": {
                "url": f"{install.url}/api/v1/sources/opa",
                "credentials": {"bearer": {"token": install.token("runner", "opa-1")}},
            }
        },
        "decision_logs": {
            "service": "sandwatch",
            "reporting": {"min_delay_seconds": 1, "max_delay_seconds": 1},
        },
    }
    (install.folder / "opa.json").write_text(json.dumps(config))
    (install.folder / "agent.rego").write_text(POLICY)
    with socket.create_server(("127.0.0.1", 0)) as spare:
        address = f"127.0.0.1:{spare.getsockname()[1]}"
    options = ["--addr", address, "--skip-version-check", "--log-level=error", "-c", "opa.json"]

    def healthy():
        with suppress(requests.ConnectionError):
            return requests.get(f"http://{address}/health").ok

    def ask(**call):
        reply = requests.post(f"http://{address}/v1/data/agent/decision", json={"input": call})
        return reply.json()["result"]["allow"]

    opa = subprocess.Popen([program, "run", "--server", *options, "agent.rego"], cwd=install.folder)
    try:
        wait_for(healthy)
        yield ask
    finally:
        opa.terminate()
        opa.wait()


def assert_kept_nowhere(install, planted):
    # Also while it runs: a clean stop empties SQLite's write-ahead logs.
    for _ in ("running", "stopped"):
        for file in [install.log, *install.data.rglob("*")]:
            with suppress(FileNotFoundError, IsADirectoryError):
                content = file.read_bytes()
                assert not [secret for secret in planted if secret.encode() in content], file
        install.stop()


def test_a_burst_of_opa_denials_raises_one_alert_and_keeps_no_secret(install):
    program, secret = find_program("opa"), planted_token()
    install.up()
    with receiving() as receiver, running_opa(program, install) as ask:
        signing_secret = install.run("channel", "add", "on-call", "--webhook", receiver.url)
        assert all(ask(tool="search", role="analyst") for _ in range(40))
        command = f"git clone https://{secret}@git.example.com/app"
        assert not any(ask(tool="shell", role="analyst", command=command) for _ in range(60))

        wait_for(lambda: len(install.all("events", source="opa")) == 100)
        install.wait_for_detectors(passes=3)
        [alert] = install.all("alerts", signal="deny_rate")
        assert alert["title"].startswith("60 of 100 calls denied in 5 minutes")
        assert alert["title"].endswith("all are shell by role analyst")

        def announced():
            messages = [Webhook(signing_secret).verify(body, head) for head, body in receiver.calls]
            return [message for message in messages if message["data"]["id"] == alert["id"]]

        assert [message["type"] for message in wait_for(announced)] == ["alert.opened"]
    denial = install.all("events", decision="deny")[0]
    assert "git clone https://[redacted:" in json.dumps(denial)
    assert_kept_nowhere(install, [secret, signing_secret])


def test_the_opentelemetry_exporters_send_logs_and_spans_and_keep_no_secret(install):
    install.up()
    token, planted = install.token("shipper", "collector"), [planted_token() for _ in range(4)]
    logs, traces = LoggerProvider(), TracerProvider()
    to_logs = OTLPLogExporter(f"{install.url}/v1/logs", headers=bearer(token))
    logs.add_log_record_processor(SimpleLogRecordProcessor(to_logs))
    to_traces = OTLPSpanExporter(
        f"{install.url}/v1/traces", headers=bearer(token), compression=Compression.Gzip
    )
    traces.add_span_processor(SimpleSpanProcessor(to_traces))

    logs.get_logger("runner").emit(
        body=f"push refused for {planted[0]}",
        attributes={"tool": "git", "decision": "deny", "tenant": "acme", "argv": [planted[1]]},
    )
    tool_span = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "search",
        "gen_ai.tool.call.arguments": json.dumps({"auth": planted[2]}),
    }
    traces.get_tracer("runner").start_span("execute_tool search", attributes=tool_span).end()
    logs.shutdown()
    traces.shutdown()
    # Nor may what fails reach a log or a reply.
    bad = requests.post(f"{install.url}/v1/logs", data=planted[3], headers=bearer(token) | JSON)
    assert (bad.status_code, planted[3] in bad.text) == (400, False)
    assert requests.get(f"{install.url}/{planted[3]}?q={planted[3]}").status_code == 404

    events = {event["tool"]: event for event in install.all("events", source="otlp")}
    assert (events["git"]["decision"], events["git"]["tenant"]) == ("deny", "acme")
    assert events["git"]["excerpt"].startswith("push refused for [redacted:github")
    assert (events["search"]["type"], "decision" in events["search"]) == ("tool_call", False)
    assert len({r["fingerprint"] for event in events.values() for r in event["redactions"]}) == 3
    assert_kept_nowhere(install, [*planted, token])
