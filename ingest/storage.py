"""The install's event store."""

import atexit
import os
from functools import cache

from django.conf import settings

from ingest.store.interface import EventStore
from ingest.store.opening import open_store


def event_store() -> EventStore:
    return _opened(settings.EVENT_STORE_URL, os.getpid())


@cache
def _opened(url: str, process: int) -> EventStore:
    """One for each process, because connections do not survive a fork."""
    store = open_store(url, settings.EVENT_STORE_POOL)
    atexit.register(store.close)
    return store
