"""An MCP call that both its client and its server trace is one call, with one result."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from ingest.sources.otlp.conventions import tool_span_fields
from ingest.sources.otlp.values import plain_pairs

# A request's tool spans by id, each with its fields and its parent's id.
Calls = dict[str, tuple[dict[str, Any], str]]

_SERVER = (2, "SPAN_KIND_SERVER")
# In a span's flags: it is known whether the parent is in another process, and it is.
_REMOTE_PARENT = 0x300
# The agent's own tool span, the MCP client's, and the server's.
_MAX_CHAIN = 3


def span_id(span: dict[str, Any], key: str = "spanId") -> str:
    return f"{span['traceId']}-{span[key]}" if span.get("traceId") and span.get(key) else ""


def calls_among(spans: Iterable[Any]) -> Calls:
    calls: Calls = {}
    for span in spans:
        with suppress(Exception):  # It is rejected when its turn comes.
            attributes = plain_pairs(span.get("attributes"))
            if (fields := tool_span_fields(span.get("name") or "", attributes)) and span_id(span):
                calls[span_id(span)] = fields, span_id(span, "parentSpanId")
    return calls


def counted_once(span: dict[str, Any], fields: dict[str, Any], calls: Calls) -> dict[str, Any]:
    """The outermost span of a call is the call. An MCP span within it reports the result."""
    parent, call = span_id(span, "parentSpanId"), ""
    is_served = span.get("kind") in _SERVER
    is_mcp = "mcp.method.name" in plain_pairs(span.get("attributes")) or str(
        span.get("name")
    ).startswith("tools/call")
    if is_served and int(span.get("flags") or 0) & _REMOTE_PARENT == _REMOTE_PARENT:
        call = parent
    for _ in range(_MAX_CHAIN):
        # A tool may call other tools, and an agent may put the server's name before a tool's.
        if not (is_mcp and parent in calls and calls[parent][0]["tool"].endswith(fields["tool"])):
            break
        call, parent = calls[parent][0].get("call") or parent, calls[parent][1]
    if call:
        return fields | {"type": "tool_result", "call": fields.get("call") or call}
    return {"call": span_id(span)} | fields
