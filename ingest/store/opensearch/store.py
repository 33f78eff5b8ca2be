"""The event store's interface, put together from this package's parts."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime, timedelta

from ingest.store.batches import portions, weight
from ingest.store.interface import Filter, Group, Page, PendingBatch, Rejected, Revision, Tally
from ingest.store.opensearch import schema
from ingest.store.opensearch import tallies as tallying
from ingest.store.opensearch.address import Address
from ingest.store.opensearch.aggregation import Aggregation
from ingest.store.opensearch.cluster import Cluster
from ingest.store.opensearch.expiry import Expiry
from ingest.store.opensearch.indices import Indices
from ingest.store.opensearch.journal import Journal, State, age
from ingest.store.opensearch.reading import Reader
from ingest.store.opensearch.revisions import Reviser
from ingest.store.opensearch.rollups import Rollups
from ingest.store.opensearch.writing import Writer
from ingest.store.rows import to_row
from sandwatch.events import StoredEvent
from sandwatch.evidence.seals import Record
from trust.scope import Scope

# Batches gather for this long, so that a busy minute is not recomputed after each of them.
SETTLE_SECONDS = 15

_ENTRIES_PER_TURN = 2000
_CELLS_PER_TURN = 1000


class OpenSearchStore:
    def __init__(self, address: Address, connections: int) -> None:
        self._cluster = Cluster(address, connections)
        self._indices = Indices(self._cluster)
        self._journal = Journal(self._cluster)
        self._rollups = Rollups(self._cluster, self._indices)
        parts = self._cluster, self._indices, self._journal
        self._writer, self._reader = Writer(*parts), Reader(*parts)
        self._reviser = Reviser(*parts, self._reader, self._rollups)
        self._expiry = Expiry(*parts, self._reader, self._rollups)

    def migrate(self) -> None:
        schema.migrate(self._cluster)

    def write(self, events: Sequence[StoredEvent]) -> list[bool]:
        rows = [to_row(event) for event in events]
        firsts = sorted({rows[n][:3]: n for n in reversed(range(len(rows)))}.values())
        batches = list(portions(firsts, lambda n: weight(events[n])))
        written = self._writer.write([[rows[n] for n in batch] for batch in batches])
        new = dict(zip(firsts, written, strict=True))
        return [new.get(n, False) for n in range(len(rows))]

    def catch_up(self, *, at_once: bool = False) -> None:
        self._writer.rescue_abandoned(at_once)
        while self._settle(at_once) and at_once:
            pass

    def _settle(self, at_once: bool) -> bool:
        """Recompute the rollups of some folded batches, and say whether there were any."""
        oldest = self._journal.oldest(State.FOLDED, limit=1)
        if not oldest or not (at_once or age(oldest[0]) >= SETTLE_SECONDS):
            return False
        entries, cells = [], set[str]()
        for entry in self._journal.oldest(State.FOLDED, limit=_ENTRIES_PER_TURN):
            if len(cells) < _CELLS_PER_TURN:
                entries.append(entry)
                cells.update(entry["_source"]["cells"])
        self._rollups.recompute(cells)
        self._journal.delete(entries)
        return True

    def page(
        self,
        scope: Scope,
        where: Filter,
        *,
        limit: int,
        cursor: str | None = None,
        oldest_first: bool = False,
    ) -> Page:
        return self._reader.page(scope, where, limit, cursor, oldest_first)

    def aggregate(
        self,
        scope: Scope,
        where: Filter,
        *,
        group_by: Sequence[str] = (),
        bucket: timedelta | None = None,
    ) -> list[Group]:
        aggregation = Aggregation(scope, where, group_by, bucket)
        return aggregation.run(self._cluster, self._indices, self._journal)

    def pending_batches(self, limit: int) -> list[PendingBatch]:
        return self._reader.pending_batches(limit)

    def finish_batches(self, ids: Sequence[str]) -> None:
        self._journal.move(self._journal.get(ids, State.READY), State.FOLDED)

    def revise(self, revisions: Sequence[Revision]) -> list[bool]:
        return self._reviser.revise(revisions)

    def pending_findings(self, limit: int) -> list[PendingBatch]:
        return self._reviser.pending_findings(limit)

    def finish_findings(self, ids: Sequence[str]) -> None:
        self._reviser.finish_findings(ids)

    def purge(self) -> bool:
        # Old documents live on in unmerged segments and in snapshots.
        return False

    def scan(self, scope: Scope, where: Filter) -> Iterator[Record]:
        return self._reader.scan(scope, where)

    def at(self, scope: Scope, times: Collection[int]) -> list[tuple[Record, bool]]:
        return self._reader.at(scope, times)

    def expire_text(self, records: Sequence[Record]) -> None:
        self._expiry.expire_text(records)

    def expire_events(self, records: Sequence[Record]) -> None:
        self._expiry.expire_events(records)

    def rollup_days(self, before: datetime) -> list[tuple[str, datetime]]:
        return self._expiry.rollup_days(before)

    def expire_rollups(self, tenant: str, day: datetime, limit: int) -> int:
        return self._expiry.expire_rollups(tenant, day, limit)

    def release_space(self, before: datetime) -> None:
        self._expiry.release_space(before)

    def rejected(self, start: datetime, end: datetime) -> list[Rejected]:
        return tallying.rejected(self._cluster, start, end)

    def add_tallies(self, tallies: Sequence[Tally]) -> None:
        tallying.add_tallies(self._cluster, tallies)

    def tallies(self, scope: Scope) -> list[Tally]:
        return tallying.tallies(self._cluster, scope)

    def close(self) -> None:
        self._cluster.close()
