"""A page's cursor, which is the identity of its last event."""

import base64

import msgspec

from ingest.store.rows import EARLIEST, LATEST, Row, storable
from trust.errors import Invalid


def cursor_of(row: Row) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(row[:3])).decode().rstrip("=")


def read_cursor(cursor: str) -> tuple[int, str, str]:
    invalid = Invalid("The cursor is not one that this server gave out.")
    try:
        data = base64.urlsafe_b64decode(f"{cursor}==")
        time, sender, name = msgspec.json.decode(data, type=tuple[int, str, str])
    except (ValueError, msgspec.DecodeError):
        raise invalid from None
    if not EARLIEST <= time <= LATEST:
        raise invalid
    return time, storable(sender), storable(name)
