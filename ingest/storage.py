"""The install's event store."""

import atexit
import os
from functools import cache
from pathlib import Path

from django.conf import settings

from ingest.store.interface import EventStore
from ingest.store.opening import open_store
from ingest.store.room import has_room


def event_store() -> EventStore:
    return _opened(settings.EVENT_STORE_URL, os.getpid())


def is_disk_full() -> bool:
    """Whether events are refused for lack of room. Only SQLite's disk can be seen from here."""
    scheme, _, path = settings.EVENT_STORE_URL.partition(":///")
    return scheme == "sqlite" and not has_room(Path(path))


@cache
def _opened(url: str, process: int) -> EventStore:
    """One for each process, because connections do not survive a fork."""
    store = open_store(url, settings.EVENT_STORE_POOL)
    atexit.register(store.close)
    return store
