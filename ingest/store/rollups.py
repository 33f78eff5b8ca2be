"""Adds new events to the rollups, and takes revised ones out."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from operator import add, itemgetter
from typing import Any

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
Cells = dict[Cell, tuple[Cut, Sums]]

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
_WIDTHS = {width for cut in CUTS for width in cut.widths}
_bytes = itemgetter(ROW_COLUMNS.index("bytes_out"), ROW_COLUMNS.index("bytes_in"))


def cells_of(rows: Sequence[Row]) -> Cells:
    """The sums take no lock, so a writer works them out before it takes one."""
    cells: Cells = {}
    with_bytes = [
        (n, _byte_measures(*pair)) for n, pair in enumerate(map(_bytes, rows)) if any(pair)
    ]
    starts = {width: [row[0] - row[0] % width for row in rows] for width in _WIDTHS}
    for cut in CUTS:
        keys = list(map(itemgetter(*map(ROW_COLUMNS.index, (*BASE_FIELDS, *cut.fields))), rows))
        for width in cut.widths:
            places, rollup = list(zip(starts[width], keys, strict=True)), cut.rollup(width)
            sums: dict[Any, Sequence[int]] = {
                place: (events, 0, 0, 0, 0) for place, events in Counter(places).items()
            }
            for index, amounts in with_bytes:
                _add(sums, places[index], amounts)
            for (start, key), amounts in sums.items():
                if (cell := (rollup, start, _owner(key[:2]))) not in cells:
                    cells[cell] = cut, {}
                cells[cell][1][key] = amounts
    return cells


def add_to_rollups(db: Transaction, cells: Cells) -> None:
    sizes = _sizes(db, list(cells))
    changes = []
    # Writers that lock rows in one order cannot deadlock.
    for cell, (cut, sums) in sorted(cells.items()):
        room = cuts.MAX_ROWS - sizes[cell]
        spilled = _spill(db, cell, cut, sums, room) if len(sums) > room else {}
        changes += sorted(
            (*cell, *_columns(cut.fields, key, overflow), *amounts)
            for overflow, part in enumerate((sums, spilled))
            for key, amounts in part.items()
        )
    db.run_many(_UPSERT, changes)


def remove_from_rollups(db: Transaction, rows: Sequence[Row]) -> None:
    for cell, (cut, sums) in cells_of(rows).items():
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


def _overflow_key(cut: Cut, key: tuple[str, ...]) -> tuple[str, ...]:
    return (*key[: len(BASE_FIELDS)], *[OVERFLOW] * len(cut.fields))


def _byte_measures(out: int | None, in_: int | None) -> Sequence[int]:
    out, in_ = out or 0, in_ or 0
    return 0, out >> HALF_BITS, out & LOW_HALF, in_ >> HALF_BITS, in_ & LOW_HALF


def _add(sums: dict[Any, Sequence[int]], key: Any, amounts: Sequence[int]) -> None:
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


@lru_cache(maxsize=16384)
def _columns(fields: tuple[str, ...], key: tuple[str, ...], overflow: int) -> Row:
    """From `digest` to the last of CUT_FIELDS."""
    base, own = key[: len(BASE_FIELDS)], dict(zip(fields, key[len(BASE_FIELDS) :], strict=True))
    return _digest(key, overflow), overflow, *base, *(own.get(name, "") for name in CUT_FIELDS)


@lru_cache(maxsize=4096)
def _owner(tenant_and_fleet: tuple[str, ...]) -> int:
    return int.from_bytes(_digest(tenant_and_fleet)[:8], signed=True)


def _digest(key: tuple[str, ...], overflow: int = 0) -> bytes:
    """Stands for the values in the index, which could not hold long ones."""
    return hashlib.blake2b("\0".join((*key, str(overflow))).encode(), digest_size=16).digest()
