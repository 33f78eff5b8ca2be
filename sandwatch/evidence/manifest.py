"""What a pack says of itself, and the lines of its proofs. docs/pack-format.md has the rules."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct

from sandwatch.evidence.seals import Leaf

FORMAT = "sandwatch-pack"
VERSION = 1

MANIFEST = "manifest.json"
SUMS = "SHA256SUMS"
LOG = "proofs/log.ndjson"
CHECKPOINT = "proofs/checkpoint.json"
SEALS = "proofs/seals.ndjson"
EVENT_PROOFS = "proofs/events.ndjson"
AUDIT = "tables/audit.ndjson"
EVENTS = "tables/events.ndjson"

Kind = Literal["period", "incident", "grant", "sample"]


class File(Struct, frozen=True):
    path: str
    sha256: str
    bytes: int
    # Without a CSV file's heading. Null for what is no table.
    rows: int | None


class Subject(Struct, frozen=True, kw_only=True):
    kind: Kind
    title: str
    # From `start` up to but not including `end`.
    start: datetime
    end: datetime
    # Empty for the whole install.
    tenant: str
    # Such as `alert-7`, `grant-2`, or the changes that were picked.
    references: list[str]
    # `all` is every stored event of the period and tenant.
    events: Literal["none", "some", "all"]


class Manifest(Struct, frozen=True, kw_only=True):
    format: str = FORMAT
    version: int = VERSION
    made_at: datetime
    made_by: str
    made_with: str
    subject: Subject
    # How many rows of each kind the table of gaps has.
    gaps: dict[str, int]
    files: list[File]


class LogLine(Struct, frozen=True, omit_defaults=True):
    """An entry that is withheld, or has expired, has only its leaf."""

    entry: int
    leaf: str
    salt: str = ""
    body: str = ""


class AuditRow(Struct, frozen=True, kw_only=True):
    entry: int
    time: datetime
    tenant: str
    actor: str
    action: str
    target: str
    details: dict[str, Any]


class SealLine(Struct, frozen=True):
    entry: int
    leaves: list[Leaf]


class EventProof(Struct, frozen=True, omit_defaults=True):
    """For the event on the line of the same number."""

    salt: str = ""
    text_hash: str = ""
