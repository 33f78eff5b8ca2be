"""All that an install is, in a form that every database can give and take."""

import hashlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import msgspec

from ingest.store.copying.interface import Table

encode_row = msgspec.msgpack.Encoder().encode


class Header(msgspec.Struct, frozen=True):
    taken_at: datetime
    # The version of Sandwatch that took it.
    program: str
    # Those applied to the control database, as `app.name`.
    migrations: list[str]
    event_schema: int


@dataclass(frozen=True)
class Contents:
    header: Header
    keys: Mapping[str, bytes]
    control: Iterable[Table]
    events: Iterable[Table]
    # Roughly what it takes in SQLite; 0 if that is not known.
    disk_bytes: int = 0


class Sum(msgspec.Struct):
    """Of one table. Its digest adds up the rows' hashes, so their order does not matter."""

    columns: list[str]
    rows: int = 0
    digest: bytes = bytes(32)


class Sums(msgspec.Struct):
    control: dict[str, Sum] = {}
    events: dict[str, Sum] = {}

    def counting(self, contents: Contents) -> Contents:
        """The same contents, which are summed up here as they are read."""
        return replace(
            contents,
            control=(counted(table, self.control) for table in contents.control),
            events=(counted(table, self.events) for table in contents.events),
        )

    def differences(self, other: "Sums", but: Collection[str]) -> list[str]:
        ours, theirs = self.control | self.events, other.control | other.events
        names = {*ours, *theirs} - {*but}
        return sorted(name for name in names if ours.get(name) != theirs.get(name))

    @property
    def lacks_events(self) -> bool:
        """As when the settings name another event store than the server's."""
        senders = self.control.get("ingest_sender")
        return bool(senders and senders.rows and not self.events["events"].rows)

    @property
    def summary(self) -> str:
        events = self.events["events"].rows if self.events else 0
        rows = sum(table.rows for table in self.control.values())
        return f"{events:,} events and {rows:,} rows of control data"


def counted(table: Table, sums: dict[str, Sum]) -> Table:
    def rows() -> Iterator[Sequence[Any]]:
        count = total = 0
        for row in table.rows:
            count += 1
            total += int.from_bytes(hashlib.sha256(encode_row(row)).digest())
            yield row
        sums[table.name] = Sum(list(table.columns), count, (total % 2**256).to_bytes(32))

    return replace(table, rows=rows())


def sum_up(contents: Contents) -> Sums:
    sums = Sums()
    reading = sums.counting(contents)
    for tables in (reading.control, reading.events):
        for table in tables:
            for _ in table.rows:
                pass
    return sums
