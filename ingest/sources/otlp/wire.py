"""OTLP's two encodings. Requests in either become the plain values of its JSON form."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from google.protobuf.json_format import MessageToDict, MessageToJson
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from ingest.sources.framing.splitting import starts_json
from ingest.sources.framing.text import peek
from ingest.sources.interface import BadRecord, Context, Hints, Record, Signal, attempt
from ingest.sources.otlp.weighing import check_parts
from trust.errors import Invalid, TooLarge

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_Names = tuple[str, ...]
# By signal, the names of the three levels of a request: today's, then those of early versions,
# of Tempo's exports and of protobuf's own JSON.
_LEVELS: dict[Signal, tuple[_Names, _Names, _Names]] = {
    "logs": (
        ("resourceLogs", "resource_logs"),
        ("scopeLogs", "instrumentationLibraryLogs"),
        ("logRecords", "logs"),
    ),
    "traces": (
        ("resourceSpans", "batches", "resource_spans"),
        ("scopeSpans", "instrumentationLibrarySpans"),
        ("spans",),
    ),
}
_IDS = ("traceId", "spanId", "parentSpanId")
# A message is parsed whole. This is the most that the specification advises sending in one.
_MAX_MESSAGE_BYTES = 64 * 1024 * 1024


class Group(NamedTuple):
    signal: Signal
    resource: Any
    records: list[Any]


def knows(content: Any) -> bool:
    return isinstance(content, dict) and (
        "resourceMetrics" in content
        or any(name in content for outer, _, _ in _LEVELS.values() for name in outer)
    )


def groups(request: dict[str, Any], wanted: Signal | None) -> list[Group | BadRecord]:
    """Each resource with its records; one that cannot be read is one bad record."""
    signals = [wanted] if wanted else list(_LEVELS)
    if request and not any(name in request for signal in signals for name in _LEVELS[signal][0]):
        names = " or ".join(f"`{_LEVELS[signal][0][0]}`" for signal in signals)
        raise BadRecord(f"It has no {names}.")
    if "resource_logs" in request or "resource_spans" in request:
        request = _camel_case(request)
    found = (
        attempt(_group, signal, group)
        for signal in signals
        for group in _members(request, _LEVELS[signal][0])
    )
    # Two bytes make a fault, so those that are alike are kept once.
    faults: dict[str, BadRecord] = {}
    return [
        each if isinstance(each, Group) else faults.setdefault(str(each), each) for each in found
    ]


def is_protobuf(head: bytes, hints: Hints) -> bool:
    if hints.content_type in (PROTOBUF, JSON):
        return hints.content_type == PROTOBUF
    # A message starts with the byte of a line break, and holds control bytes as JSON never does.
    message = head[4:] if _is_framed(head) else head
    return message.startswith(b"\n") and b"\x12" in message and not starts_json(message)


def protobuf_records(chunks: Iterable[bytes], context: Context) -> Iterator[tuple[int, Record]]:
    """One request, or the Collector's file of requests that each follow their length."""
    head, chunks = peek(chunks)
    is_framed, held = _is_framed(head), bytearray()
    for chunk in chunks:
        held += chunk
        while is_framed and len(held) >= (end := 4 + int.from_bytes(held[:4])):
            yield 0, Record(_from_protobuf(bytes(held[4:end]), None), b"", context)
            del held[:end]
        if len(held) > _MAX_MESSAGE_BYTES:
            raise TooLarge(f"An OTLP message is larger than {_MAX_MESSAGE_BYTES:,} bytes.")
    if held:
        yield 0, Record(_from_protobuf(bytes(held), context.hints.otlp_signal), b"", context)


def success(signal: Signal, rejected: int, cause: str) -> Message:
    if signal == "logs":
        part = logs.ExportLogsPartialSuccess(rejected_log_records=rejected, error_message=cause)
        return logs.ExportLogsServiceResponse(partial_success=part if rejected else None)
    spans = traces.ExportTracePartialSuccess(rejected_spans=rejected, error_message=cause)
    return traces.ExportTraceServiceResponse(partial_success=spans if rejected else None)


def failure(cause: str) -> Message:
    status: Message = Status(message=cause)
    return status


def encode(message: Message, content_type: str) -> bytes:
    if content_type == PROTOBUF:
        return message.SerializeToString()
    return MessageToJson(message, indent=None).encode()


def _is_framed(head: bytes) -> bool:
    return head[:1] == b"\0" and head[4:5] == b"\n"


def _from_protobuf(data: bytes, signal: Signal | None) -> dict[str, Any]:
    if (signal or _guess_signal(data)) == "logs":
        message: Message = logs.ExportLogsServiceRequest()
    else:
        message = traces.ExportTraceServiceRequest()
    check_parts(data, message.DESCRIPTOR)
    try:
        message.ParseFromString(data)
    except DecodeError:
        raise Invalid("This is not an OTLP request in protobuf.") from None
    return MessageToDict(message)


def _guess_signal(data: bytes) -> Signal:
    check_parts(data, traces.ExportTraceServiceRequest.DESCRIPTOR)
    try:
        groups = traces.ExportTraceServiceRequest.FromString(data).resource_spans
    except DecodeError:
        return "logs"
    spans = (span for group in groups for scope in group.scope_spans for span in scope.spans)
    return "traces" if any(span.trace_id for span in spans) else "logs"


def _group(signal: Signal, group: Any) -> Group:
    _, middle, inner = _LEVELS[signal]
    records = [record for scope in _members(group, middle) for record in _members(scope, inner)]
    return Group(signal, group.get("resource"), [*map(_hex_ids, records)])


def _hex_ids(record: Any) -> Any:
    """OTLP's JSON has them in hex, and protobuf's in base64, which for 8 or 16 bytes is padded."""
    for key in _IDS if isinstance(record, dict) else ():
        if isinstance(value := record.get(key), str):
            with suppress(ValueError):
                record[key] = base64.b64decode(value).hex() if "=" in value else value.lower()
    return record


def _camel_case(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            re.sub("_([a-z])", lambda match: match[1].upper(), key): _camel_case(item)
            for key, item in value.items()
        }
    return [*map(_camel_case, value)] if isinstance(value, list) else value


def _members(parent: Any, names: _Names) -> list[Any]:
    if isinstance(parent, dict):
        members: Any = next(filter(None, map(parent.get, names)), [])
        if isinstance(members, list):
            return members
    raise BadRecord(f"`{names[0]}` must be a list within an object.")
