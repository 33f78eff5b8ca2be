from collections.abc import Collection, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Protocol

EXPIRED_ROLLUPS = "expired_rollups"


@dataclass(frozen=True)
class Table:
    """Its values are None, booleans, numbers, text and bytes. Its rows can be read once."""

    name: str
    columns: Sequence[str]
    rows: Iterable[Sequence[Any]]


class Copier(Protocol):
    """On every engine the tables are those of `ingest.store.schema`, with columns by alphabet.

    They differ from it in one way: a batch has no number, and an event's `batch` is the id of the
    batch that it waits in, or empty once it is folded. OpenSearch counts rollups from its events,
    so in place of `event_rollups` it gives EXPIRED_ROLLUPS, which no other engine takes.
    """

    # Tables that it keeps in another shape, and checks by itself as it loads them.
    reshaped: Collection[str]

    def takes(self, table: str) -> bool: ...

    def version(self) -> int:
        """Of the schema; 0 if the store has not been set up."""

    def is_empty(self) -> bool: ...

    def snapshot(self) -> AbstractContextManager[Iterable[Table]]:
        """The store as it is on entering, however long the reading takes. Writers do not wait."""

    def clear(self) -> None:
        """Remove everything, the schema too."""

    def load(self, version: int, tables: Iterable[Table]) -> None:
        """Fill a cleared store, which nobody else is using."""

    def close(self) -> None: ...
