"""A host program as written for version 0.1. It is never edited: later versions must run it."""

import json

from sandwatch.client import Client

cut = []
caller = {"tenant": "acme", "user": "u-1", "session": "s-9", "endpoint": "/v1/agent"}

with Client(
    require_state=True, start_timeout=30, on_toggle=lambda t: cut.append(t.target)
) as client:
    verdicts = [
        client.check("search", role="analyst", call="c-1", excerpt="refund policy", **caller),
        client.check("search", role="analyst", host_denial="over_quota", **caller),
        client.check("shell", role="analyst", **caller),
        client.check("fetch", role="analyst", **caller),
        client.check_egress("docs.example.org:443", bytes_out=10, **caller),
        client.check_egress("paste.example.net:443", **caller),
    ]
    client.emit("tool_result", call="c-1", excerpt="3 pages", **caller)
    seen = {
        "verdicts": [[verdict.allowed, verdict.reason] for verdict in verdicts],
        "policy": client.policy,
        "tools": sorted(client.bundle.tools),
        "prompt": client.prompt("triage"),
        "cut": cut,
        "flushed": client.flush(timeout=30),
    }
print(json.dumps(seen))
