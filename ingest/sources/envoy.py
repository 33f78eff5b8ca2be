"""Envoy's access log: JSON under the usual keys, its default text format, or Istio's."""

import re
from typing import Any

import re2

from ingest.sources.addresses import of_url, without_port
from ingest.sources.decoding import snake_case
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Source
from sandwatch.events import Decision, Event

_START = re.compile(r'\[[0-9]{4}-[0-9]{2}-[0-9]{2}T[^\]\s]*\] "')
# The client writes three headers, quotes included, so what follows them is found from the right.
_TEXT = re2.compile(
    r'\[(?P<start_time>[^\]]*)\] "(?P<method>\S+) (?P<path>.*?) (?P<protocol>\S+)" '
    r"(?P<response_code>\d+) (?P<response_flags>\S+) "
    r'(?:(?P<response_code_details>[^\s"]+) (?P<connection_termination_details>[^\s"]+) )?'
    r'(?:"[^"]*" )*(?P<bytes_received>\d+) (?P<bytes_sent>\d+) (?P<duration>\S+) \S+ '
    r'"(?P<x_forwarded_for>.*?)" "(?P<user_agent>.*)" "(?P<request_id>.*?)" '
    r'"(?P<authority>[^"]*)" "(?P<upstream_host>[^"]*)"'
    r'(?: (?P<upstream_cluster>[^\s"]+) [^\s"]+ (?P<downstream_local_address>[^\s"]+)'
    r' (?P<downstream_remote_address>[^\s"]+)'
    r'(?: (?P<requested_server_name>[^\s"]+))?(?: (?P<route_name>[^\s"]+))?)?[^"]*'
)
# The operator chooses the keys. These are compared in lower case, with `_` for any other sign.
_SYNONYMS = {
    "starttime": "start_time",
    "x_request_id": "request_id",
    "x_envoy_origin_path": "path",
    "x_envoy_original_path": "path",
    "host": "authority",
    "status": "response_code",
    "status_code": "response_code",
}
_OWN_KEYS = ("response_flags", "response_code_details", "upstream_host", "upstream_cluster")
_DENIALS = ("rbac_access_denied", "ext_authz_denied", "jwt_authn_access_denied")
# Where Istio sends what its outbound traffic policy does not allow.
_BLACK_HOLE = "BlackHoleCluster"
_KEPT = ("response_code", *_OWN_KEYS, "duration", "user_agent", "request_id", "x_forwarded_for")


def knows(content: Any) -> bool:
    if isinstance(content, str):
        return _START.match(content) is not None
    entry = _entry(content, blanks=True)
    return any(key in entry for key in _OWN_KEYS) or {"authority", "response_code"} <= entry.keys()


def read(record: Record) -> Event:
    content = record.content
    if isinstance(content, str):
        content = _from_text(content)
    if not knows(content):
        raise BadRecord(
            "The record is not in Envoy's or Istio's default access log format, nor JSON with "
            "keys such as `response_flags`; other formats need JSON and a mapping."
        )
    entry = _entry(content)
    decision, reason = _verdict(entry)
    is_inbound = str(entry.get("upstream_cluster")).startswith("inbound")
    return event_of(
        "other" if is_inbound else "egress",
        record.time(entry.get("start_time")),
        {name: entry.get(name) for name in _KEPT},
        decision=decision,
        reason=reason,
        sandbox=without_port(entry.get("downstream_remote_address")),
        destination=of_url(_target(entry)),
        # Envoy counts from its own side: what it received is what the sandbox sent out.
        bytes_out=entry.get("bytes_received"),
        bytes_in=entry.get("bytes_sent"),
        excerpt=f"{entry.get('method', '')} {entry.get('path', '')}".strip(),
    )


def _from_text(line: str) -> dict[str, Any]:
    match = _TEXT.fullmatch(line.encode(errors="replace").decode())
    found: dict[str, Any] = match.groupdict() if match else {}
    if '" "' in found.get("user_agent", "") and not found["upstream_cluster"]:
        # An odd user agent, or a format with more columns: only the line's start is certain.
        found |= dict.fromkeys(("request_id", "authority", "upstream_host"))
    return found


def _entry(content: dict[str, Any], blanks: bool = False) -> dict[str, Any]:
    entry = {
        re.sub("[^a-z0-9]", "_", snake_case(key).lower()).strip("_"): value
        for key, value in content.items()
        if blanks or value not in (None, "", "-")
    }
    return {_SYNONYMS[key]: entry[key] for key in _SYNONYMS if key in entry} | entry


def _target(entry: dict[str, Any]) -> Any:
    name = entry.get("requested_server_name")
    if str(name).startswith("outbound_"):
        name = None  # Istio's label for a route, and no host.
    # Under Istio, the address that a blocked connection was meant for is its local one.
    meant = entry.get("upstream_cluster") == _BLACK_HOLE and entry.get("downstream_local_address")
    return entry.get("authority") or name or entry.get("upstream_host") or meant


def _verdict(entry: dict[str, Any]) -> tuple[Decision | None, str]:
    """The status alone says nothing: an origin may answer 403, and a denied gRPC call gets 200."""
    details, status = str(entry.get("response_code_details", "")), str(entry.get("response_code"))
    flags = str(entry.get("response_flags", ""))
    for cause in (details, str(entry.get("connection_termination_details", ""))):
        if cause.startswith(_DENIALS):
            return "deny", cause
    if "UAEX" in flags.split(","):
        # The flag is also set when the authorisation service fails.
        failed = details.startswith("ext_authz_error") or (not details and status.startswith("5"))
        return None if failed else "deny", details or "UAEX"
    if entry.get("upstream_cluster") == _BLACK_HOLE or entry.get("route_name") == "block_all":
        return "deny", _BLACK_HOLE
    if (details, status) == ("direct_response", "403"):
        return "deny", details
    if details == "via_upstream" or "upstream_host" in entry:
        return "allow", flags
    return None, details or flags


SOURCE = Source(knows, read, writes_text=True)
