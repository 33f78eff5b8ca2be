"""Adds new events to the rollups, and takes revised ones out."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from operator import add, itemgetter

from ingest.store import cuts
from ingest.store.cuts import BASE_FIELDS, CUT_FIELDS, CUTS, Cut
from ingest.store.engine import Transaction, marks
from ingest.store.interface import OVERFLOW
from ingest.store.rows import ROW_COLUMNS, Row, quoted

# Byte counts are summed in two halves, because a sum of 64-bit numbers would not fit in one.
HALF_BITS = 32
LOW_HALF = 2**HALF_BITS - 1
MEASURES = ("events", "out_high", "out_low", "in_high", "in_low")

# A rollup, a bucket and a hash of tenant and fleet: the rows that are capped together.
Cell = tuple[str, int, int]
# Measures by the values of BASE_FIELDS and the cut's own fields.
Sums = dict[tuple[str, ...], Sequence[int]]

_COLUMNS = ("rollup", "bucket", "owner", "digest", "overflow", *BASE_FIELDS, *CUT_FIELDS, *MEASURES)
_UPSERT = f"""
    INSERT INTO event_rollups ({quoted(_COLUMNS)}) VALUES ({marks(len(_COLUMNS))})
    ON CONFLICT ("rollup", bucket, owner, digest) DO UPDATE SET
    {", ".join(f"{name} = event_rollups.{name} + excluded.{name}" for name in MEASURES)}
"""
_ONE_ROW = '"rollup" = ? AND bucket = ? AND owner = ? AND digest = ?'
_SUBTRACT = f"""
    UPDATE event_rollups SET {", ".join(f"{name} = {name} - ?" for name in MEASURES)}
    WHERE {_ONE_ROW} RETURNING {quoted(MEASURES)}
"""
_CELLS_PER_QUERY = 300
_bytes = itemgetter(ROW_COLUMNS.index("bytes_out"), ROW_COLUMNS.index("bytes_in"))


def add_to_rollups(db: Transaction, rows: Sequence[Row]) -> None:
    cells = _cells(rows)
    sizes = _sizes(db, list(cells))
    changes = []
    for cell, (cut, sums) in cells.items():
        room = cuts.MAX_ROWS - sizes[cell]
        spilled = _spill(db, cell, cut, sums, room) if len(sums) > room else {}
        for overflow, part in enumerate((sums, spilled)):
            for key, amounts in part.items():
                own = dict(zip(cut.fields, key[len(BASE_FIELDS) :], strict=True))
                values = (*key[: len(BASE_FIELDS)], *(own.get(name, "") for name in CUT_FIELDS))
                changes.append((*cell, _digest(key, overflow), overflow, *values, *amounts))
    # Writers that lock rows in one order cannot deadlock.
    db.run_many(_UPSERT, sorted(changes))


def remove_from_rollups(db: Transaction, rows: Sequence[Row]) -> None:
    for cell, (cut, sums) in _cells(rows).items():
        for key, amounts in sums.items():
            # What the key's own row did not count, the overflow did.
            if any(rest := _take(db, (*cell, _digest(key, 0)), amounts)):
                _take(db, (*cell, _digest(_overflow_key(cut, key), 1)), rest)


def _take(db: Transaction, identity: Row, amounts: Sequence[int]) -> Sequence[int]:
    """Subtract from one row, deleting it once it is empty. Return what it could not give."""
    found = db.run(_SUBTRACT, [*amounts, *identity])
    if not found:
        return amounts
    if found[0][0] > 0:
        return ()
    db.run(f"DELETE FROM event_rollups WHERE {_ONE_ROW}", identity)
    return [-amount for amount in found[0]]


def _cells(rows: Sequence[Row]) -> dict[Cell, tuple[Cut, Sums]]:
    measures = [_measures(*_bytes(row)) for row in rows]
    return {cell: (cut, sums) for cut in CUTS for cell, sums in _sums(cut, rows, measures).items()}


def _overflow_key(cut: Cut, key: tuple[str, ...]) -> tuple[str, ...]:
    return (*key[: len(BASE_FIELDS)], *[OVERFLOW] * len(cut.fields))


def _measures(out: int | None, in_: int | None) -> Sequence[int]:
    out, in_ = out or 0, in_ or 0
    return 1, out >> HALF_BITS, out & LOW_HALF, in_ >> HALF_BITS, in_ & LOW_HALF


def _sums(cut: Cut, rows: Sequence[Row], measures: Sequence[Sequence[int]]) -> dict[Cell, Sums]:
    key_of = itemgetter(*map(ROW_COLUMNS.index, (*BASE_FIELDS, *cut.fields)))
    finest = cut.widths[-1]
    groups = defaultdict(list)
    for row, amounts in zip(rows, measures, strict=True):
        groups[row[0] - row[0] % finest, key_of(row)].append(amounts)
    cells: dict[Cell, Sums] = defaultdict(dict)
    for (time, key), members in groups.items():
        total = [sum(column) for column in zip(*members, strict=True)]
        owner = int.from_bytes(_digest(key[:2])[:8], signed=True)
        for width in cut.widths:
            _add(cells[cut.rollup(width), time - time % width, owner], key, total)
    return cells


def _add(sums: Sums, key: tuple[str, ...], amounts: Sequence[int]) -> None:
    sums[key] = list(map(add, sums[key], amounts)) if key in sums else amounts


def _sizes(db: Transaction, cells: Sequence[Cell]) -> dict[Row, int]:
    sizes = {}
    for start in range(0, len(cells), _CELLS_PER_QUERY):
        some = cells[start : start + _CELLS_PER_QUERY]
        found = db.run(
            f"""
            WITH cells (name, since, whose) AS (VALUES {", ".join(["(?, ?, ?)"] * len(some))})
            SELECT name, since, whose, (
                SELECT COUNT(*) FROM event_rollups
                WHERE "rollup" = name AND bucket = since AND owner = whose
            ) FROM cells
            """,
            [part for cell in some for part in cell],
        )
        sizes.update({row[:3]: row[3] for row in found})
    return sizes


def _spill(db: Transaction, cell: Cell, cut: Cut, sums: Sums, room: int) -> Sums:
    """Move what the cell has no room for out of `sums`. Racing writers may each fill the room."""
    sql = 'SELECT digest FROM event_rollups WHERE "rollup" = ? AND bucket = ? AND owner = ?'
    present = {digest for (digest,) in db.run(sql, cell)}
    new = [key for key in sums if _digest(key, 0) not in present]
    spilled: Sums = {}
    for key in sorted(new, key=lambda key: -sums[key][0])[max(room, 0) :]:
        _add(spilled, _overflow_key(cut, key), sums.pop(key))
    return spilled


@lru_cache(maxsize=4096)
def _digest(key: tuple[str, ...], overflow: int = 0) -> bytes:
    """Stands for the values in the index, which could not hold long ones."""
    return hashlib.blake2b("\0".join((*key, str(overflow))).encode(), digest_size=16).digest()
