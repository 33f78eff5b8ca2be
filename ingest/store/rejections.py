"""Counts of the records that were turned away, so that a pack can own up to them."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from ingest.store.engine import Transaction
from ingest.store.interface import Rejected
from ingest.store.rows import MICROSECOND, from_micros, to_micros

_HOUR = timedelta(hours=1) // MICROSECOND


def count_rejected(db: Transaction, counts: Sequence[Rejected]) -> None:
    rows = [(to_micros(c.hour) // _HOUR * _HOUR, c.sender, c.tenant, c.records) for c in counts]
    db.run_many(
        'INSERT INTO event_rejections VALUES (?, ?, ?, ?) ON CONFLICT ("hour", sender, tenant) '
        "DO UPDATE SET records = event_rejections.records + excluded.records",
        sorted(rows),
    )


def rejected(db: Transaction, start: datetime, end: datetime) -> list[Rejected]:
    found = db.run(
        'SELECT "hour", sender, tenant, records FROM event_rejections '
        'WHERE "hour" > ? AND "hour" < ? ORDER BY 1, 2, 3',
        [to_micros(start) - _HOUR, to_micros(end)],
    )
    return [Rejected(from_micros(hour), *rest) for hour, *rest in found]
