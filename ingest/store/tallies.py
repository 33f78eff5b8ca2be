"""Counts of the records that were not kept, for the Sources page and for a pack to own up to."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ingest.store.conditions import matching
from ingest.store.engine import Transaction
from ingest.store.interface import Filter, Rejected, Tally
from ingest.store.rows import MICROSECOND, Row, from_micros, storable, to_micros
from trust.scope import Scope

_HOUR = timedelta(hours=1) // MICROSECOND
_KEY = "sender, tenant, source, outcome, cause"
_MAX_CAUSE_LENGTH = 300


def tally_row(tally: Tally) -> Row:
    return (
        # Skipping is routine and leaves no gap, so it is not counted by the hour.
        0 if tally.outcome == "skipped" else to_micros(tally.time) // _HOUR * _HOUR,
        *(tally.sender, tally.tenant, tally.source, tally.outcome),
        storable(tally.cause[:_MAX_CAUSE_LENGTH]),
        *(tally.count, to_micros(tally.time)),
    )


def add_tallies(db: Transaction, tallies: Sequence[Tally]) -> None:
    db.run_many(
        f'INSERT INTO event_tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT ("hour", {_KEY}) '
        "DO UPDATE SET number = event_tallies.number + excluded.number, latest = excluded.latest",
        sorted(map(tally_row, tallies)),
    )


def tallies(db: Transaction, scope: Scope) -> list[Tally]:
    within = matching(scope, Filter())
    found = db.run(
        f"SELECT MAX(latest), SUM(number), {_KEY} FROM event_tallies WHERE {within.sql} "
        f"GROUP BY {_KEY} ORDER BY 1 DESC",
        within.params,
    )
    return [
        Tally(from_micros(latest), sender, tenant, source, outcome, cause, int(number))
        for latest, number, sender, tenant, source, outcome, cause in found
    ]


def rejected(db: Transaction, start: datetime, end: datetime) -> list[Rejected]:
    found = db.run(
        'SELECT "hour", sender, tenant, SUM(number) FROM event_tallies '
        """WHERE outcome = 'rejected' AND "hour" > ? AND "hour" < ? """
        "GROUP BY 1, 2, 3 ORDER BY 1, 2, 3",
        [to_micros(start) - _HOUR, to_micros(end)],
    )
    return [
        Rejected(from_micros(hour), sender, tenant, int(n)) for hour, sender, tenant, n in found
    ]
