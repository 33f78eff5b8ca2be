"""The event: one thing that happened in a sandbox, as runners send it and the console keeps it."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

MAX_REQUEST_BYTES = 16 * 1024 * 1024
MAX_EVENT_BYTES = 1024 * 1024
MAX_NESTING = 32
MAX_TEXT_BYTES = 2048

EventType = Literal[
    "tool_call",
    "tool_result",
    "egress",
    "retrieval",
    "input",
    "file_access",
    "syscall",
    "resource_limit",
    "probe",
    "detection",
    "other",
]
Decision = Literal["allow", "deny"]

# The kind of a redaction that failed, for which the whole field was dropped.
REDACTION_FAILED = "redaction_failed"
# The reason of the `other` event in which a client reports, as `attributes.count`, what it dropped.
EVENTS_DROPPED = "events_dropped"


class Redaction(Struct, frozen=True, kw_only=True):
    """Something that was taken out of an event."""

    kind: str
    # Keyed hash of the value. Empty if redaction failed or the runner had no key yet.
    fingerprint: str = ""
    # Where it stood, such as `excerpt` or `attributes.env.DB_PASSWORD`.
    field: str = ""
    # Tells a responder which credential it is, and is no secret: a key id, variable, file or host.
    locator: str = ""
    by: Literal["runner", "server"] = "runner"


class Event(Struct, kw_only=True, omit_defaults=True):
    """An empty string means that the sender did not say."""

    time: datetime
    type: EventType
    id: str = ""
    # An error or a mere detection is no denial, and has no decision.
    decision: Decision | None = None
    reason: str = ""
    runner: str = ""
    boot: str = ""
    seq: int | None = None
    sandbox: str = ""
    session: str = ""
    call: str = ""
    tenant: str = ""
    project: str = ""
    user: str = ""
    role: str = ""
    endpoint: str = ""
    tool: str = ""
    policy: str = ""
    prompt: str = ""
    revision: int | None = None
    grant: str = ""
    destination: str = ""
    bytes_out: int | None = None
    bytes_in: int | None = None
    resource: str = ""
    resource_tenant: str = ""
    sensitivity: str = ""
    excerpt: str = ""
    attributes: dict[str, Any] = {}
    redactions: list[Redaction] = []


class StoredEvent(Event, kw_only=True, omit_defaults=True):
    """An event with what the server adds. Its identity is (time, sender, id)."""

    received_at: datetime
    sender: str
    fleet: str
    source: str
    # For an `input` event: a fingerprint of its excerpt that is alike for alike texts.
    similarity: str = ""


def dropped_by(event: Event) -> int:
    """How many events this one says that its sender had to drop."""
    count = event.attributes.get("count")
    is_report = (event.type, event.reason) == ("other", EVENTS_DROPPED)
    # A sender's word cannot overflow a column, or the sums over it.
    return min(count, 2**40) if is_report and type(count) is int and count > 0 else 0
