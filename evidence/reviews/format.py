"""A review's record, which sign-off freezes. docs/reviews.md describes it for other readers.

Records are kept for good. They carry their own labels, so they read the same whatever is measured
later. A field may be added with a default; any other change takes a new format and its reader.
"""

from datetime import date, datetime
from typing import Final, Literal

import msgspec
from msgspec import Struct

FORMAT: Final = "sandwatch.review/1"

Unit = Literal["count", "bytes", "rate", "seconds"]
Bound = Literal["at_most", "at_least"]


class Value(Struct, frozen=True, omit_defaults=True):
    unit: Unit
    # None where it was not measured, for the reason in `wanting`.
    value: int | float | None
    # What a rate is made of; for a median, how many of how many it is taken over.
    part: int | None = None
    whole: int | None = None
    wanting: str = ""


class Metric(Struct, frozen=True):
    key: str
    label: str
    now: Value
    # None where the past is not kept.
    before: Value | None = None
    # Here and below, the console's page that shows what is behind it.
    path: str = ""


class Chart(Struct, frozen=True):
    title: str
    # One for each day or other step. Its key is the step's start.
    points: list[Metric]


class Row(Struct, frozen=True):
    cells: list[str | Value]
    path: str = ""


class Table(Struct, frozen=True):
    key: str
    title: str
    columns: list[str]
    rows: list[Row]
    left_out: int
    # Said in place of no rows; empty where the metrics have said it.
    empty: str


class Highlight(Struct, frozen=True):
    kind: Literal["decide", "changed"]
    text: str
    path: str = ""


class Section(Struct, frozen=True, kw_only=True):
    key: str
    title: str
    highlights: list[Highlight] = []
    metrics: list[Metric] = []
    charts: list[Chart] = []
    tables: list[Table] = []
    # What the figures leave out.
    caveats: list[str] = []

    @property
    def shown_tables(self) -> list[Table]:
        return [table for table in self.tables if table.rows or table.empty]


class Gate(Struct, frozen=True, kw_only=True):
    control: str
    control_label: str
    change: str
    metric: str
    metric_label: str
    baseline: Value
    bound: Bound
    target: Value
    picked_by: str


class Outcome(Struct, frozen=True, kw_only=True):
    """How an earlier review's gate fared in this period."""

    review: int
    review_title: str
    gate: Gate
    measured: Value
    result: Literal["met", "missed", "not_measured"]
    # Part of this period came before the end of that review's.
    overlaps: bool


class Figures(Struct, frozen=True, kw_only=True):
    format: Literal["sandwatch.review/1"]
    counted_at: datetime
    outcomes: list[Outcome]
    sections: list[Section]
    # Narrower than the sections' own, for a gate to be proved by.
    more_metrics: list[Metric]

    @property
    def metrics(self) -> dict[str, Metric]:
        own = [metric for section in self.sections for metric in section.metrics]
        return {metric.key: metric for metric in [*own, *self.more_metrics]}

    @property
    def decisions(self) -> list[Highlight]:
        return self._highlights("decide")

    @property
    def changes(self) -> list[Highlight]:
        return self._highlights("changed")

    def _highlights(self, kind: str) -> list[Highlight]:
        return [each for part in self.sections for each in part.highlights if each.kind == kind]


class Note(Struct, frozen=True, kw_only=True):
    author: str
    created_at: datetime
    text: str


class Item(Struct, frozen=True, kw_only=True):
    id: int
    # The review that raised it.
    review_id: int
    text: str
    owner: str
    due: date | None
    closed_by: str
    closed_at: datetime | None


class Record(Struct, frozen=True, kw_only=True):
    format: Literal["sandwatch.review/1"]
    id: int
    kind: str
    title: str
    # Empty stands for all.
    tenant: str
    fleet: str
    zone: str
    start: datetime
    end: datetime
    previous_start: datetime
    previous_end: datetime
    figures: Figures
    gate: Gate | None
    notes: list[Note]
    items: list[Item]
    signed_by: str
    signed_at: datetime | None


def to_json(part: Struct) -> str:
    return msgspec.json.encode(part).decode()


def read_record(text: str) -> Record:
    return msgspec.json.decode(text, type=Record)
