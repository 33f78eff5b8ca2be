"""The little in which SQL engines differ."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any, Protocol

from ingest.store.rows import Row


class Transaction(Protocol):
    """Statements mark their parameters with `?`."""

    def run(self, sql: str, params: Sequence[Any] = ()) -> list[Row]: ...

    def run_many(self, sql: str, rows: Sequence[Row]) -> None: ...

    def insert_events(self, rows: Sequence[Row], batch: int) -> int:
        """Insert, in order, the rows whose identity is new, and count them."""


class Engine(Protocol):
    """Transactions commit as they end, and turn passing faults into `StoreUnavailable`."""

    # The engine's words for the `{names}` in the schema.
    dialect: Mapping[str, str]

    def reading(self) -> AbstractContextManager[Transaction]:
        """One snapshot, which waits for no writer."""

    def writing(self, times: Sequence[int] = ()) -> AbstractContextManager[Transaction]:
        """Ready for events at these times."""

    def revising(self) -> AbstractContextManager[Transaction]:
        """Gives way to other writers, rather than deadlock with them."""

    def purge(self) -> bool:
        """Wipe deleted rows from disk, if the engine can."""

    def release_space(self, before: datetime) -> None:
        """Give back the room of deleted events, where new ones would not reuse it."""

    def migrating(self) -> AbstractContextManager[Transaction]:
        """Excludes every other migration."""

    def close(self) -> None: ...


def marks(count: int) -> str:
    return ", ".join("?" * count)
