"""Pages of a list that stay stable while rows are added."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest

from trust.errors import Invalid

PAGE_SIZE = 50

Row = TypeVar("Row", bound=Model)


@dataclass(frozen=True)
class Rows(Generic[Row]):
    rows: list[Row]
    next_cursor: str | None


def newest_first(request: HttpRequest, rows: QuerySet[Row]) -> Rows[Row]:
    if cursor := request.GET.get("cursor"):
        if not (cursor.isdecimal() and len(cursor) < 19):
            raise Invalid("The cursor is not one that this page gave out.")
        rows = rows.filter(pk__lt=int(cursor))
    found = list(rows.order_by("-pk")[: PAGE_SIZE + 1])
    shown = found[:PAGE_SIZE]
    return Rows(shown, str(shown[-1].pk) if len(found) > PAGE_SIZE else None)
