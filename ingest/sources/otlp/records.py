"""Log records and spans as events."""

import json
from collections.abc import Iterator
from typing import Any

from ingest.sources.decoding import check_nesting, check_size, dig
from ingest.sources.fields import PLAIN_FIELDS, fitting, implied_type, is_absent, read_field
from ingest.sources.interface import BadRecord, Outcome, Parsed, Record, Skipped, Source, attempt
from ingest.sources.otlp import conventions, wire
from ingest.sources.otlp.calls import Calls, calls_among, counted_once, span_id
from ingest.sources.otlp.values import nanosecond_time, plain, plain_pairs
from sandwatch.events import Event

_PREFIX = "sandwatch."
# Too common as names for other things, and a wrong one would merge or misdate events.
_BARE = PLAIN_FIELDS - {"id", "time"}
# A resource is shared by many records, so it cannot give one its identity.
_NOT_SHARED = ("log.record.uid", f"{_PREFIX}id", f"{_PREFIX}time")


def read(request: Record) -> Skipped | Iterator[Outcome]:
    signal = request.context.hints.otlp_signal
    if "resourceMetrics" in request.fields and not signal:
        return Skipped("Metrics.")
    return _outcomes(wire.groups(request.fields, signal))


def _outcomes(groups: list[wire.Group | BadRecord]) -> Iterator[Outcome]:
    spans = (
        s for g in groups if isinstance(g, wire.Group) and g.signal == "traces" for s in g.records
    )
    calls = calls_among(spans)
    for group in groups:
        if isinstance(group, BadRecord):
            yield group
        elif group.signal == "logs":
            yield from (attempt(_read_log, group.resource, log) for log in group.records)
        else:
            yield from (attempt(_read_span, group.resource, span, calls) for span in group.records)


def _read_log(resource: Any, record: dict[str, Any]) -> Parsed | Skipped:
    attributes = _attributes(resource, record)
    body = plain(record.get("body"))
    fields = conventions.common_fields(attributes)
    fields["time"] = (
        nanosecond_time(record.get("timeUnixNano"))
        or fitting("time", attributes.get("event.timestamp"))
        or nanosecond_time(record.get("observedTimeUnixNano"))
    )
    if isinstance(body, str):
        fields["excerpt"] = body
    elif body is not None:
        attributes["body"] = body  # Left a structure, so that redaction sees names beside values.
    if agent := conventions.agent_event_name(attributes, record.get("eventName"), body):
        # An agent's `prompt` and `decision` are not ours; the operator's resource attributes are.
        fields |= conventions.agent_fields(agent, attributes)
        shared = plain_pairs(dig(resource, "attributes"))
        fields |= _named_fields(attributes, bare=_BARE.intersection(shared))
        if "type" not in fields:
            return Skipped("A coding agent's event that is about no tool or connection.")
    else:
        fields |= _named_fields(attributes, bare=_BARE)
    details = {"event.name": "eventName", "severity": "severityText", "trace_id": "traceId"}
    return _parsed(resource, record, fields, attributes, details)


def _read_span(resource: Any, record: dict[str, Any], calls: Calls) -> Parsed | Skipped:
    attributes = _attributes(resource, record)
    fields = conventions.common_fields(attributes)
    fields["time"] = nanosecond_time(record.get("startTimeUnixNano"))
    fields["id"] = span_id(record)
    if tool := conventions.tool_span_fields(record.get("name") or "", attributes):
        fields |= counted_once(record, tool, calls)
    fields |= _named_fields(attributes, bare=_BARE)
    if fields.keys().isdisjoint(("type", "decision", "tool", "destination")):
        return Skipped("A span that is no tool call.")
    details = {"span.name": "name", "span.status": "status.message", "trace_id": "traceId"}
    return _parsed(resource, record, fields, attributes, details)


def _attributes(resource: Any, record: dict[str, Any]) -> dict[str, Any]:
    shared = plain_pairs(dig(resource, "attributes"))
    for key in _NOT_SHARED:
        if key in shared:
            shared[f"resource.{key}"] = shared.pop(key)
    return shared | plain_pairs(record.get("attributes"))


def _named_fields(attributes: dict[str, Any], bare: frozenset[str]) -> dict[str, Any]:
    """Take out the attributes named like our fields. A bare name may mean something else."""
    fields = {}
    for name in sorted(PLAIN_FIELDS):
        if not is_absent(value := attributes.pop(_PREFIX + name, None)):
            fields[name] = read_field(name, value)
        elif name in bare and (value := fitting(name, attributes.get(name))) is not None:
            fields[name] = value
            del attributes[name]
    return fields


def _parsed(
    resource: Any,
    record: dict[str, Any],
    fields: dict[str, Any],
    attributes: dict[str, Any],
    details: dict[str, str],
) -> Parsed:
    raw = json.dumps([resource, record], sort_keys=True, ensure_ascii=False, separators=(",", ":"))
    check_size(encoded := raw.encode(errors="surrogatepass"))
    if not fields["time"]:
        raise BadRecord("The record has no time.")
    attributes = {k: v for k, place in details.items() if (v := dig(record, place))} | attributes
    check_nesting(attributes)
    return Parsed(Event(**{"type": implied_type(fields), **fields}, attributes=attributes), encoded)


SOURCE = Source(wire.knows, read)
