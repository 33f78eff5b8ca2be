"""OTLP's tagged values as plain ones."""

from datetime import datetime
from typing import Any

from ingest.sources.times import from_nanoseconds


def plain(value: Any) -> Any:
    match value:
        case {"intValue": number}:
            return int(number)
        case {"arrayValue": array}:
            return [plain(item) for item in array.get("values") or []]
        case {"kvlistValue": pairs}:
            return plain_pairs(pairs.get("values"))
        case {"stringValue": it} | {"boolValue": it} | {"doubleValue": it} | {"bytesValue": it}:
            return it
        case dict() | None:
            return None
    raise TypeError("not a tagged value")


def plain_pairs(pairs: Any) -> dict[str, Any]:
    return {str(pair.get("key", "")): plain(pair.get("value")) for pair in pairs or []}


def nanosecond_time(value: Any) -> datetime | None:
    """Zero means that the time is unknown."""
    nanoseconds = int(value or 0)
    return from_nanoseconds(nanoseconds) if 0 < nanoseconds < 2**64 else None
