"""What became of a request's or a file's records, and what its sender is told."""

import re
from dataclasses import dataclass, field
from datetime import datetime

from msgspec import Struct

MAX_LISTED = 1000

# Left out of a cause that is counted, so that there are only so many.
_POSITION = re.compile(r", at character [0-9]+")


class Rejection(Struct):
    """A record that was not kept. `index` counts the records of the request from 0."""

    index: int
    error: str


class Receipt(Struct, omit_defaults=True):
    """Accepted and duplicate events are durable. `skipped` and `unlisted` are absent when 0."""

    accepted: int
    duplicates: int
    rejected: list[Rejection]
    # Records that carry nothing for us.
    skipped: int = 0
    # Rejections past the end of the list.
    unlisted: int = 0
    # What `auto` took the records for.
    source: str = ""


class RejectedLine(Struct):
    """`line` is where the record starts, or 0 in protobuf. `index` counts records from 0."""

    line: int
    index: int
    error: str

    def __str__(self) -> str:
        place = f"Line {self.line}" if self.line else f"Record {self.index + 1}"
        return f"{place}: {self.error}"


@dataclass
class Report:
    """What became of each record. `rejected` lists the first 1,000; the causes count them all."""

    source: str = ""
    accepted: int = 0
    duplicates: int = 0
    rejected: list[RejectedLine] = field(default_factory=list)
    rejected_for: dict[str, int] = field(default_factory=dict)
    skipped_for: dict[str, int] = field(default_factory=dict)
    # The times of the first and the last event, duplicates included.
    earliest: datetime | None = None
    latest: datetime | None = None
    # What had to be assumed, such as a time zone.
    notes: list[str] = field(default_factory=list)

    @property
    def rejected_count(self) -> int:
        return sum(self.rejected_for.values())

    @property
    def skipped(self) -> int:
        return sum(self.skipped_for.values())

    @property
    def unlisted(self) -> int:
        return self.rejected_count - len(self.rejected)

    def span(self, time: datetime) -> None:
        if self.earliest is None or time < self.earliest:
            self.earliest = time
        if self.latest is None or time > self.latest:
            self.latest = time

    def skip(self, cause: str) -> None:
        self.skipped_for[cause] = self.skipped_for.get(cause, 0) + 1

    def reject(self, line: int, index: int, error: str) -> None:
        cause = general_cause(error)
        self.rejected_for[cause] = self.rejected_for.get(cause, 0) + 1
        if len(self.rejected) < MAX_LISTED:
            self.rejected.append(RejectedLine(line, index, error))

    def receipt(self) -> Receipt:
        listed = [Rejection(bad.index, bad.error) for bad in self.rejected]
        return Receipt(self.accepted, self.duplicates, listed, self.skipped, self.unlisted)


def general_cause(error: str) -> str:
    return _POSITION.sub("", error)
