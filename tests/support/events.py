import uuid

from django.utils import timezone

from sandwatch.events import StoredEvent


def stored_event(**fields):
    now = timezone.now()
    defaults = {
        "id": uuid.uuid4().hex,
        "time": now,
        "type": "tool_call",
        "received_at": now,
        "sender": "runner:r-1",
        "runner": "r-1",
        "fleet": "default",
        "source": "native",
    }
    return StoredEvent(**defaults | fields)
