"""Writes many rows of derived state at once, while the control database's lock is held."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache, partial
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model


def upsert(
    model: type[Model], names: Sequence[str], rows: Iterable[Sequence[Any]], *, key: Sequence[str]
) -> None:
    """Insert rows of the named fields, replacing those with the same `key`. Values are hashable.

    `bulk_create` would compile each value into the statement, which was a third of all folding.
    """
    db = connections[DEFAULT_DB_ALIAS]
    fields = {field.name: field for field in model._meta.concrete_fields}
    columns = {name: db.ops.quote_name(fields[name].column or name) for name in names}
    changes = [f"{column} = excluded.{column}" for n, column in columns.items() if n not in key]
    sql = (
        f"INSERT INTO {db.ops.quote_name(model._meta.db_table)} ({', '.join(columns.values())}) "
        f"VALUES ({', '.join(['%s'] * len(names))}) "
        f"ON CONFLICT ({', '.join(columns[name] for name in key)}) "
        f"DO UPDATE SET {', '.join(changes)}"
    )

    def preparing(field: "Field[Any, Any]") -> Callable[[Any], Any]:
        return cache(partial(field.get_db_prep_save, connection=db))

    if by_column := list(zip(*rows, strict=True)):
        prepared = [
            values if {type(value) for value in values} <= {str, int} else map(preparing(f), values)
            for f, values in zip((fields[name] for name in names), by_column, strict=True)
        ]
        with db.cursor() as cursor:
            cursor.executemany(sql, list(zip(*prepared, strict=True)))
