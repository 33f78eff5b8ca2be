"""What a channel is told, in a form that every kind of channel can render."""

import uuid
from datetime import datetime
from typing import Any

import msgspec
from django.utils import timezone

TOPICS = {
    "alerts": "Alerts",
    "approvals": "Requests for approval",
    "reviews": "Weekly reviews",
    "checkpoints": "Audit checkpoints",
}
TEST = "channel.tested"


class Incident(msgspec.Struct, frozen=True, kw_only=True):
    """An alert as the receivers that keep track of alerts know it."""

    labels: dict[str, str]
    opened_at: datetime
    # It moves when the alert has to be acknowledged anew.
    waiting_since: datetime


class Message(msgspec.Struct, frozen=True, kw_only=True):
    # The same on every attempt, so that the receiver can drop repeats.
    id: uuid.UUID = msgspec.field(default_factory=uuid.uuid4)
    # Such as "alert.opened".
    type: str
    timestamp: datetime = msgspec.field(default_factory=timezone.now)
    # Messages of one thread, such as "alert:7" or "deploy:5", reach a channel in order.
    thread: str
    # Empty unless all that it says is that tenant's to know.
    tenant: str = ""
    # Any of these three can hold a sandbox's own text.
    heading: str
    text: str
    facts: dict[str, str] = {}
    url: str
    # For programs to read.
    data: Any = None
    # It asks someone to look at an alert, and does not just keep them informed.
    calls: bool = False
    incident: Incident | None = None
    # What the thread's previous message said, if that was something else.
    former: Incident | None = None

    @property
    def resolves(self) -> bool:
        return self.type == "alert.resolved"

    def encoded(self) -> str:
        return msgspec.json.encode(self).decode()


def decoded(body: str) -> Message:
    return msgspec.json.decode(body, type=Message)
