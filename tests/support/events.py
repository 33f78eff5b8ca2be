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


def settle(store):
    """Finish every pending batch without folding it, and bring the rollups up to date."""
    while batches := store.pending_batches(50):
        store.finish_batches([batch.id for batch in batches])
    store.catch_up(at_once=True)
