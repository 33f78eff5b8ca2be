"""An OCSF object as an event."""

from typing import Any

from ingest.sources.addresses import joined, of_url
from ingest.sources.decoding import dig
from ingest.sources.fields import event_of, fitting
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from ingest.sources.ocsf import shorthand
from sandwatch.events import Decision, Event, EventType

_TYPES: dict[int, EventType] = {
    1001: "file_access",
    2001: "detection",
    2004: "detection",
    4001: "egress",
    4002: "egress",
    4003: "egress",
    5019: "other",
    6003: "other",
}
_PROCESS = 1007
_PROCESS_TYPES: dict[Any, EventType] = {
    **dict.fromkeys((1, "Launch"), "tool_call"),
    **dict.fromkeys((2, "Terminate"), "tool_result"),
}
# Blocked, dropped, rejected and unauthorised, in the schema's list of dispositions.
_BLOCKING = (2, 6, 25, 26)
_KEPT = ("class_uid", "activity_name", "severity", "status", "ai_model", "unmapped", "exit_code")


def knows(content: Any) -> bool:
    return (
        bool(shorthand.LINE.match(content)) if isinstance(content, str) else "class_uid" in content
    )


def read(record: Record) -> Event | Skipped:
    content = record.content
    found = shorthand.expand(content) if isinstance(content, str) else content
    if not found or (number := fitting("seq", found.get("class_uid"))) is None:
        raise BadRecord("The record is not an OCSF event: it has no `class_uid`.")
    kind, decision = _TYPES.get(number), _decision(found)
    if number == _PROCESS:
        kind = _PROCESS_TYPES.get(found.get("activity_id") or found.get("activity_name"))
    if kind == "detection":
        decision = None  # The block, if there was one, has a record of its own.
    attributes = {name: found.get(name) for name in _KEPT}
    if not (time := record.time_if_any(found.get("time") or found.get("time_dt"))):
        # The time of reading would differ at each import, and so count the event again.
        time = record.time(record.context.last_time and record.context.last_time.isoformat())
        attributes["time_inferred"] = True
    record.context.last_time = time
    if found.get("activity_name") == "Listen" or not (kind or decision == "deny"):
        return Skipped("An OCSF event of the sandbox's own workings.")
    return event_of(
        kind or "other",
        time,
        attributes,
        decision=decision,
        reason=dig(found, "finding_info.title") or found.get("status_detail"),
        sandbox=dig(found, "container.uid") or dig(found, "container.name"),
        user=dig(found, "actor.user.name"),
        tool=dig(found, "process.name") or dig(found, "actor.process.name"),
        policy=dig(found, "firewall_rule.name") or dig(found, "policy.name"),
        destination=_destination(found) if kind == "egress" else None,
        bytes_out=dig(found, "traffic.bytes_out"),
        bytes_in=dig(found, "traffic.bytes_in"),
        resource=dig(found, "file.path"),
        excerpt=dig(found, "process.cmd_line")
        or found.get("message")
        or dig(found, "api.operation"),
    )


def _decision(found: dict[str, Any]) -> Decision | None:
    action, disposition = (fitting("seq", found.get(f"{k}_id")) for k in ("action", "disposition"))
    if action == 2 or disposition in _BLOCKING:
        return "deny"
    if 1 in (action, disposition):
        return "allow"
    spelt: Decision | None = fitting("decision", found.get("action") or found.get("disposition"))
    return spelt


def _destination(found: dict[str, Any]) -> str:
    end, url = found.get("dst_endpoint") or {}, dig(found, "http_request.url") or found.get("url")
    return (
        joined(dig(found, "query.hostname"))
        or joined(end.get("hostname") or end.get("domain"), end.get("port"))
        or joined(dig(url, "hostname"), dig(url, "port"))
        or of_url(dig(url, "url_string"))
        or joined(end.get("ip"), end.get("port"))
    )


SOURCE = Source(knows, read, writes_text=True)
