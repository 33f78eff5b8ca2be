"""Events as table rows, in values that every engine can hold."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from operator import attrgetter
from typing import Any

import msgspec

from ingest.store.outcomes import outcome_of
from sandwatch.events import Redaction, StoredEvent
from sandwatch.evidence.seals import Record

Row = tuple[Any, ...]

KEY_FIELDS = ("time", "sender", "id")
NUMBER_FIELDS = ("seq", "revision", "bytes_out", "bytes_in")
_JSON_FIELDS = ("attributes", "redactions")
TEXT_FIELDS = (
    "sender",
    "id",
    *(
        name
        for name in StoredEvent.__struct_fields__
        if name not in (*KEY_FIELDS, *NUMBER_FIELDS, *_JSON_FIELDS, "received_at")
    ),
)
# What queries may filter and group by.
GROUP_FIELDS = (*TEXT_FIELDS, *NUMBER_FIELDS, "redaction")
# An event may hold many fingerprints, so they filter but do not group.
FIELDS = (*GROUP_FIELDS, "fingerprint")
EVENT_COLUMNS = ("time", *TEXT_FIELDS, *NUMBER_FIELDS, "received_at", *_JSON_FIELDS)
RECORD_COLUMNS = (*EVENT_COLUMNS, "salt", "text_hash")
ROW_COLUMNS = (*RECORD_COLUMNS, "redaction", "search")

MICROSECOND = timedelta(microseconds=1)
DAY = timedelta(days=1) // MICROSECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EARLIEST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // MICROSECOND
LATEST = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // MICROSECOND

_MAX_INTEGER = 2**63 - 1
# Two such keys, at four bytes a character, still fit a PostgreSQL index entry.
_MAX_KEY_LENGTH = 300
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_texts = attrgetter(*TEXT_FIELDS)
_numbers = attrgetter(*NUMBER_FIELDS)
_DECISION = TEXT_FIELDS.index("decision")
_decode_redactions = msgspec.json.Decoder(list[Redaction]).decode


def to_micros(time: datetime) -> int:
    aware = time if time.tzinfo else time.replace(tzinfo=UTC)
    return _clamped((aware - _EPOCH) // MICROSECOND, EARLIEST, LATEST)


def from_micros(micros: int) -> datetime:
    return _EPOCH + timedelta(0, 0, micros if micros > EARLIEST else EARLIEST)


def storable(text: str) -> str:
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def quoted(columns: Sequence[str]) -> str:
    return ", ".join(f'"{name}"' for name in columns)


def to_row(event: StoredEvent, salt: str = "", text_hash: str = "") -> Row:
    """Values in the order of ROW_COLUMNS, which begins with the event's identity."""
    texts = list(_texts(event))
    texts[_DECISION] = event.decision or ""
    numbers = [n and _clamped(n, -_MAX_INTEGER, _MAX_INTEGER) for n in _numbers(event)]
    # The similarity fingerprint, which is last, would match any search for a few hex digits.
    words = list(filter(None, texts[:-1]))
    _add_leaves(event.attributes.values(), words)
    search = "\x1f".join(words)
    if (clean := storable(search)) != search:
        texts[2:] = map(storable, texts[2:])
    return (
        to_micros(event.time),
        _key(texts[0]),
        _key(texts[1]),
        *texts[2:],
        *numbers,
        to_micros(event.received_at),
        _json(event.attributes),
        _json(event.redactions),
        (salt or new_salt()) if event.excerpt or event.attributes else "",
        text_hash,
        outcome_of(event),
        clean.casefold(),
    )


def to_event(row: Row) -> StoredEvent:
    """From values in the order of EVENT_COLUMNS."""
    values = dict(zip(EVENT_COLUMNS, row, strict=True))
    received_at, attributes, redactions = row[-3:]
    event = StoredEvent(**values)
    event.time, event.received_at = from_micros(row[0]), from_micros(received_at)
    event.decision = event.decision or None
    event.attributes = msgspec.json.decode(attributes) if attributes else {}
    event.redactions = _decode_redactions(redactions) if redactions else []
    return event


def to_record(row: Row) -> Record:
    """From values that begin as RECORD_COLUMNS does."""
    count = len(EVENT_COLUMNS)
    return Record(to_event(row[:count]), row[count], row[count + 1])


def new_salt() -> str:
    return os.urandom(16).hex()


def _key(text: str) -> str:
    """A key that has to be changed gets a digest, so that two keys never become one."""
    clean = storable(text)
    if clean == text and len(text) <= _MAX_KEY_LENGTH:
        return text
    digest = hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
    return f"{clean[: _MAX_KEY_LENGTH - 33]}~{digest}"


def _clamped(number: int, least: int, most: int) -> int:
    return least if number < least else most if number > most else number


def _add_leaves(values: Iterable[Any], words: list[str]) -> None:
    for value in values:
        if isinstance(value, str):
            words.append(value)
        elif isinstance(value, (dict, list, tuple)):
            _add_leaves(value.values() if isinstance(value, dict) else value, words)
        elif value is not None and not _is_huge(value):
            words.append(str(value))


def _json(value: Any) -> str:
    if not value:
        return ""
    try:
        return msgspec.json.encode(value).decode()
    except (ValueError, OverflowError):
        return msgspec.json.encode(_encodable(value)).decode()


def _encodable(value: Any) -> Any:
    if isinstance(value, Redaction):
        return _encodable(msgspec.structs.asdict(value))
    if isinstance(value, dict):
        return {_encodable(key): _encodable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_encodable(item) for item in value]
    if isinstance(value, str):
        return storable(value)
    return None if _is_huge(value) else value


def _is_huge(value: Any) -> bool:
    """Python refuses to print an integer of more than 4,300 digits."""
    return isinstance(value, int) and value.bit_length() > 14_000
