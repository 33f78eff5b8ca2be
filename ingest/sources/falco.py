"""Falco's alerts, from its HTTP output, its log or Falcosidekick. Each is a detection, no block."""

from typing import Any

from ingest.sources.addresses import joined, pod_name
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from sandwatch.events import Event

_INTERNAL = "Falco internal:"
_KEPT = ("priority", "source", "tags", "output_fields")


def knows(content: Any) -> bool:
    return isinstance(content, dict) and "rule" in content and "priority" in content


def read(record: Record) -> Event | Skipped:
    if not knows(record.content):
        raise BadRecord(
            "The record is not a Falco alert in JSON, with `rule` and `priority`; "
            "set `json_output: true`."
        )
    alert = record.fields
    rule = str(alert["rule"])
    if rule.startswith(f"{_INTERNAL} metrics"):
        return Skipped("Falco's metrics.")
    given = alert.get("output_fields") or {}
    facts = {name: value for name, value in given.items() if value not in (None, "", "<NA>")}
    container = facts.get("container.id")
    is_file = str(facts.get("fd.name")).startswith("/")
    return event_of(
        "other" if rule.startswith(_INTERNAL) else "detection",
        record.time(alert.get("time") or facts.get("evt.time")),
        {name: alert.get(name) for name in _KEPT},
        reason=rule,
        runner=alert.get("hostname"),
        sandbox=pod_name(facts.get("k8s.ns.name"), facts.get("k8s.pod.name"))
        or (None if container == "host" else container),
        tool=facts.get("proc.name"),
        destination=_destination(facts),
        resource=facts["fd.name"] if is_file else None,
        excerpt=alert.get("output") or facts.get("proc.cmdline"),
    )


def _destination(facts: dict[str, Any]) -> str:
    """A socket's name is always client->server, so on an accepted one the server is the sandbox."""
    if facts.get("evt.type") in ("accept", "accept4", "listen", "bind"):
        return ""
    if host := facts.get("fd.sip.name") or facts.get("fd.sip"):
        return joined(host, facts.get("fd.sport"))
    _, arrow, server = str(facts.get("fd.name", "")).partition("->")
    host, _, port = server.rpartition(":")
    is_address = arrow and port.isdecimal() and not facts["fd.name"].startswith("/")
    return joined(host, port) if is_address else ""


SOURCE = Source(knows, read)
