"""Events as documents. What is empty is left out."""

import base64
import hashlib
from functools import lru_cache

import msgspec

from ingest.store.opensearch.cluster import Json
from ingest.store.rollups import HALF_BITS, LOW_HALF, MEASURES
from ingest.store.rows import (
    NUMBER_FIELDS,
    RECORD_COLUMNS,
    ROW_COLUMNS,
    TEXT_FIELDS,
    Row,
    to_record,
)
from sandwatch.evidence.seals import Record

MINUTE = 60_000_000
HOUR = 60 * MINUTE
HALVES = MEASURES[1:]

# Lucene refuses a term of more than 32,766 bytes, and a character can take four.
_MAX_TERM = 8000
# Folding the case can treble the length of what is searched for.
_OVERLAP = 3000


def to_document(row: Row) -> Json:
    document = {
        name: value
        for name, value in zip(ROW_COLUMNS, row, strict=True)
        if value is not None and value != ""
    }
    # Events are sorted by these, and an absent value would come last.
    document["sender"], document["id"] = row[1:3]
    search = document.get("search", "")
    if len(search) > _MAX_TERM or len(document.get("similarity", "")) > _MAX_TERM:
        starts = range(0, len(search), _MAX_TERM - _OVERLAP)
        document["search"] = [search[start : start + _MAX_TERM] for start in starts]
        long = [name for name in TEXT_FIELDS if len(document.get(name, "")) > _MAX_TERM]
        document["whole"] = {name: document[name] for name in long}
        document.update({name: term(document[name]) for name in long})
    for way in ("out", "in"):
        if count := document.get(f"bytes_{way}"):
            document[f"{way}_high"], document[f"{way}_low"] = count >> HALF_BITS, count & LOW_HALF
    if "redactions" in document:
        found = {each.get("fingerprint") for each in msgspec.json.decode(document["redactions"])}
        document["fingerprint"] = sorted(map(term, filter(None, found)))
    document["cell"] = cell_of(row[0], MINUTE, document.get("tenant", ""))
    return document


def record_of(document: Json) -> Record:
    values = document | document.get("whole", {})
    return to_record(
        tuple(values.get(name, None if name in NUMBER_FIELDS else "") for name in RECORD_COLUMNS)
    )


def identity_of(document: Json) -> Row:
    return document["time"], document["sender"], document["id"]


def document_id(row: Row) -> str:
    return _digest(f"{row[0]}\0{row[1]}\0{row[2]}")


def term(text: str) -> str:
    """What stands for a value in the index."""
    return text if len(text) <= _MAX_TERM else f"{text[: _MAX_TERM - 25]}~{_digest(text)}"


def cell_of(time: int, width: int, tenant: str) -> str:
    """Names one tenant's minute or hour, and is the id of the document that holds its rollups."""
    return f"{time - time % width} {width} {_owner(tenant)}"


def start_of(cell: str) -> int:
    return int(cell.split()[0])


def hour_of(cell: str) -> str:
    start, _, owner = cell.split()
    return f"{int(start) // HOUR * HOUR} {HOUR} {owner}"


def _digest(text: str) -> str:
    digest = hashlib.blake2b(text.encode(), digest_size=18).digest()
    return base64.urlsafe_b64encode(digest).decode()


_owner = lru_cache(maxsize=1024)(_digest)
