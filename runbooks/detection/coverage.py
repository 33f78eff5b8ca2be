"""Whether each detector is watching, learning or blind."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from ingest.detectors.findings import Span
from trust.scope import Scope


@dataclass(frozen=True, kw_only=True)
class Coverage:
    detector: str
    signal: str
    fleet: str
    state: Literal["watching", "learning", "blind", "off"]
    # For want of what it is blind, such as "no `retrieval` event carries `sensitivity`".
    wanting: str = ""
    learning_until: datetime | None = None


def coverage(scope: Scope, span: Span | None = None) -> list[Coverage]:
    """For each fleet and detector: now, or at its best during `span`."""
    return []
