"""OTLP's two encodings. Requests in either become the plain values of its JSON form."""

import base64
from collections.abc import Iterator
from typing import Any

from google.protobuf.json_format import MessageToDict, MessageToJson
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from ingest.sources.decoding import decode_object
from ingest.sources.interface import BadRecord, Hints, Signal
from ingest.sources.splitting import as_utf8, split_records
from trust.errors import Invalid

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

# By signal, the names of the three levels of a request.
_LEVELS: dict[Signal, tuple[str, str, str]] = {
    "logs": ("resourceLogs", "scopeLogs", "logRecords"),
    "traces": ("resourceSpans", "scopeSpans", "spans"),
}
_IDS = ("traceId", "spanId", "parentSpanId")


def records(data: bytes, hints: Hints) -> Iterator[tuple[Signal, Any, list[Any]]]:
    """Yield each resource with its records; one that cannot be read is one bad record."""
    binary = _is_protobuf(data, hints)
    for request in [_from_protobuf(data, hints.otlp_signal)] if binary else _from_json(data):
        signals = [hints.otlp_signal] if hints.otlp_signal else list(_LEVELS)
        if request and not any(_LEVELS[signal][0] in request for signal in signals):
            wanted = " or ".join(f"`{_LEVELS[signal][0]}`" for signal in signals)
            raise Invalid(f"This is not an OTLP request: it has no {wanted}.")
        for signal in signals:
            outer, middle, inner = _LEVELS[signal]
            for group in _members(request, outer):
                try:
                    found = [item for s in _members(group, middle) for item in _members(s, inner)]
                except Invalid as error:
                    yield signal, None, [BadRecord(str(error))]
                    continue
                yield signal, group.get("resource"), [*map(_hex_ids, found)] if binary else found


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


def _is_protobuf(data: bytes, hints: Hints) -> bool:
    if hints.content_type in (PROTOBUF, JSON):
        return hints.content_type == PROTOBUF
    # A message starts with the byte of a line break, and holds control bytes as JSON never does.
    return data.startswith(b"\n") and b"\x12" in data


def _from_json(data: bytes) -> list[dict[str, Any]]:
    """The Collector's file exporter writes one request a line."""
    text = as_utf8(data).decode(errors="replace").encode()
    try:
        return [decode_object(raw) for raw in split_records(text)]
    except BadRecord as error:
        raise Invalid(f"This is not an OTLP request in JSON. {error}") from None


def _from_protobuf(data: bytes, signal: Signal | None) -> dict[str, Any]:
    if (signal or _guess_signal(data)) == "logs":
        message: Message = logs.ExportLogsServiceRequest()
    else:
        message = traces.ExportTraceServiceRequest()
    try:
        message.ParseFromString(data)
    except DecodeError:
        raise Invalid("This is not an OTLP request in protobuf.") from None
    return MessageToDict(message)


def _guess_signal(data: bytes) -> Signal:
    try:
        groups = traces.ExportTraceServiceRequest.FromString(data).resource_spans
    except DecodeError:
        return "logs"
    spans = (span for group in groups for scope in group.scope_spans for span in scope.spans)
    return "traces" if any(span.trace_id for span in spans) else "logs"


def _hex_ids(record: dict[str, Any]) -> dict[str, Any]:
    return record | {key: base64.b64decode(record[key]).hex() for key in _IDS if key in record}


def _members(parent: Any, key: str) -> list[Any]:
    if isinstance(parent, dict) and isinstance(members := parent.get(key) or [], list):
        return members
    raise Invalid(f"This is not an OTLP request: `{key}` must be a list within an object.")
