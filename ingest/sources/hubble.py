"""Cilium Hubble's flows, from its exporter or `hubble observe -o json`."""

from typing import Any

from ingest.sources.addresses import joined, of_url, pod_name
from ingest.sources.decoding import dig, snake_case
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from sandwatch.events import Decision, Event

_NOT_FLOWS = ("lost_events", "node_status", "agent_event", "debug_event")
# Older versions give only the number. 133 is "no rule allows it", and 181 "a rule denies it".
_POLICY_DROPS = {133: "POLICY_DENIED", 181: "POLICY_DENY"}
_ALLOWING = ("FORWARDED", "REDIRECTED", "AUDIT")
# gRPC clients print keys in camel case, and some print enums as numbers.
_CAMEL_KEYS = ("nodeName", "eventType", "trafficDirection", "dropReason", "dropReasonDesc")
_VERDICTS = dict(
    enumerate(("FORWARDED", "DROPPED", "ERROR", "AUDIT", "REDIRECTED", "TRACED", "TRANSLATED"), 1)
)
_DIRECTIONS = {1: "INGRESS", 2: "EGRESS"}


def knows(content: Any) -> bool:
    return isinstance(content, dict) and (
        isinstance(content.get("flow"), dict)
        or ("verdict" in content and not content.keys().isdisjoint(("IP", "l4", "l7", "Type")))
        or any(name in content for name in _NOT_FLOWS)
    )


def read(record: Record) -> Event | Skipped:
    if not knows(outer := record.fields):
        raise BadRecord("The record is not a Hubble flow: it has no `flow`.")
    if any(name in outer for name in _NOT_FLOWS):
        return Skipped("News of Hubble itself, and no flow.")
    flow = outer.get("flow", outer)
    if not flow.keys().isdisjoint(_CAMEL_KEYS):
        flow = _respelt(flow)
    verdict = _named(flow.get("verdict"), _VERDICTS)
    direction = _named(flow.get("traffic_direction"), _DIRECTIONS)
    reason = _drop_reason(flow, verdict)
    decision: Decision | None = "allow" if verdict in _ALLOWING else None
    if verdict == "DROPPED" and reason in _POLICY_DROPS.values():
        decision = "deny"
    sandbox = pod_name(dig(flow, "source.namespace"), dig(flow, "source.pod_name"))
    if decision != "deny" and verdict != "AUDIT":
        if (
            flow.get("is_reply", flow.get("reply")) in (True, "true")
            or dig(flow, "l7.type") == "RESPONSE"
        ):
            return Skipped("A reply.")
        if direction == "INGRESS":
            return Skipped("Traffic into a pod that no policy denied.")
        if verdict in ("TRACED", "TRANSLATED") or not (sandbox or direction == "EGRESS"):
            return Skipped("A flow that is no pod's outgoing traffic.")
    protocol, ports = next(iter((flow.get("l4") or {}).items()), (None, {}))
    http = dig(flow, "l7.http") or {}
    denied_by = flow.get("egress_denied_by") or flow.get("ingress_denied_by") or []
    return event_of(
        "other" if direction == "INGRESS" else "egress",
        record.time(flow.get("time") or outer.get("time")),
        {
            "verdict": verdict,
            "direction": direction,
            "protocol": protocol,
            "addresses": flow.get("IP"),
            "labels": dig(flow, "source.labels"),
            "would_deny": (reason or "POLICY_DENIED") if verdict == "AUDIT" else None,
        },
        id=flow.get("uuid"),
        decision=decision,
        reason=None if decision == "allow" else reason,
        runner=flow.get("node_name") or outer.get("node_name"),
        sandbox=sandbox or dig(flow, "IP.source"),
        policy=",".join(policy.get("name", "") for policy in denied_by),
        destination=_destination(flow, dig(ports, "destination_port")),
        excerpt=f"{http.get('method', '')} {http.get('url', '')}".strip() or flow.get("Summary"),
    )


def _respelt(value: Any) -> Any:
    if isinstance(value, dict):
        return {snake_case(key): _respelt(item) for key, item in value.items()}
    return value


def _named(value: Any, names: dict[int, str]) -> Any:
    return value.strip().upper() if isinstance(value, str) else names.get(value, value)


def _drop_reason(flow: dict[str, Any], verdict: Any) -> Any:
    reason: Any = flow.get("drop_reason_desc") or flow.get("drop_reason")
    if not reason and verdict == "DROPPED" and flow.get("l7"):
        return "POLICY_DENIED"  # The proxy drops a request for no other cause, and names none.
    return _named(reason, _POLICY_DROPS)


def _destination(flow: dict[str, Any], port: Any) -> str:
    if query := dig(flow, "l7.dns.query"):
        return joined(query)
    if names := flow.get("destination_names"):
        return joined(names[0], port)
    return of_url(dig(flow, "l7.http.url")) or joined(dig(flow, "IP.destination"), port)


SOURCE = Source(knows, read)
