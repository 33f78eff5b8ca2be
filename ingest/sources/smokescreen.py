"""Smokescreen's canonical log lines, in JSON or in its default `key=value` text."""

import re
from typing import Any

from ingest.sources.addresses import of_url, without_port
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from sandwatch.events import Event

_DECISION, _CLOSE = "CANONICAL-PROXY-DECISION", "CANONICAL-PROXY-CN-CLOSE"
_TEXT = re.compile(r'(?:time="[^"]*" )?level=\w+ msg="?CANONICAL-PROXY-')
_PAIR = re.compile(r'(?<!\S)(\w+)=(?:"((?:[^"\\]|\\.)*+)"|(\S*))')
_KEPT = ("proxy_type", "error", "duration", "outbound_remote_addr", "trace_id")


def knows(content: Any) -> bool:
    if isinstance(content, str):
        return _TEXT.match(content) is not None
    return str(content.get("msg")).startswith("CANONICAL-PROXY-")


def read(record: Record) -> Event | Skipped:
    if not knows(line := record.content):
        raise BadRecord(f"The record is not one of Smokescreen's, such as {_DECISION}.")
    if isinstance(line, str):
        pairs = _PAIR.findall(line)
        line = {key: re.sub(r'\\(["\\])', r"\1", quoted) or bare for key, quoted, bare in pairs}
    if line["msg"] not in (_DECISION, _CLOSE):
        return Skipped("Smokescreen's own log, with no decision.")
    decides = line["msg"] == _DECISION
    # A closing line may repeat the decision, which must count once.
    allowed = (
        {"true": True, "false": False}.get(str(line.get("allow")).lower()) if decides else None
    )
    reports = allowed and str(line.get("enforce_would_deny")).lower() == "true"
    reason = line.get("decision_reason") if decides else None
    client = line.get("inbound_remote_addr") or line.get("src_host")
    return event_of(
        "egress" if decides else "tool_result",
        record.time(line.get("start_time") or line.get("time")),
        {
            "client": client,
            "would_deny": (reason or "enforce_would_deny") if reports else None,
            **{name: line.get(name) for name in _KEPT},
        },
        decision=None if allowed is None else "allow" if allowed else "deny",
        reason=reason,
        sandbox=line.get("inbound_remote_x509_cn") or without_port(client),
        call=line.get("id"),
        role=line.get("role"),
        project=line.get("project"),
        destination=of_url(line.get("requested_host") or line.get("req_host")),
        bytes_out=line.get("bytes_out"),
        bytes_in=line.get("bytes_in"),
    )


SOURCE = Source(knows, read, writes_text=True)
