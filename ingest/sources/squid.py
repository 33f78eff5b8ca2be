"""Squid's access log, in its native format."""

import re
from typing import Any

from ingest.sources.addresses import of_url
from ingest.sources.fields import event_of
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from sandwatch.events import Decision, Event

_NATIVE = re.compile(
    r"(?P<time>[0-9]{9,10}(?:\.[0-9]+)?)\s+(?P<elapsed>-?[0-9]+)\s+(?P<client>\S+)\s+"
    r"(?P<result>[A-Z_:]+)/(?P<status>-?[0-9]{1,3})\s+(?P<bytes>[0-9]+)\s+(?P<method>\S+)\s+"
    # With `uri_whitespace allow`, the URL holds spaces.
    r"(?P<url>\S+(?: \S+){0,50}?)\s+(?P<user>\S+)\s+(?P<route>[A-Z_-]+)/(?P<peer>\S+)"
    r"(?:\s+(?P<content_type>\S+))?"
)
# Other formats hold the same codes, and are known so that they can be refused for what they are.
_RESULT = re.compile(r"\s(?:(?:TCP|UDP)_[A-Z_]+|NONE(?:_[A-Z]+)*|TAG_NONE)[/:][A-Z0-9]")
_START = re.compile(r"[0-9]{9,10}[.\s]|\S+ \S+ \S+ \[")
_KEPT = ("result", "status", "elapsed", "client", "peer", "content_type")


def knows(content: Any) -> bool:
    return isinstance(content, str) and bool(_START.match(content) and _RESULT.search(content))


def read(record: Record) -> Event | Skipped:
    if not (line := _NATIVE.match(record.content) if isinstance(record.content, str) else None):
        raise BadRecord(
            "The line is not in Squid's native format, and a custom `logformat` cannot be read "
            "safely; add an `access_log` with `logformat=squid`."
        )
    result, status, url = line["result"], int(line["status"]), line["url"]
    is_denied, is_broken = "DENIED" in result, url.startswith("error:")
    if is_denied and status in (401, 407):
        return Skipped("A challenge, after which the client asks again with its credentials.")
    if (is_broken and not is_denied) or result.startswith("UDP_"):
        return Skipped("A connection with no request, or a query between caches.")
    decision: Decision | None = "deny" if is_denied else "allow"
    if not is_denied and "NONE" in result and status >= 400:
        decision = None  # Squid failed the request itself, perhaps before it asked its rules.
    return event_of(
        "egress",
        record.time(line["time"]),
        {name: line[name] for name in _KEPT},
        decision=decision,
        reason=None if decision == "allow" else result,
        sandbox=line["client"],
        user=line["user"],
        destination=None if is_broken else of_url(url),
        bytes_in=line["bytes"],
        excerpt=f"{line['method']} {url}",
    )


SOURCE = Source(knows, read, writes_text=True)
