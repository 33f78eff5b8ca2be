"""The control database as plain tables.

It goes by the models as the applied migrations left them, not as this version has them. So a backup
can be taken before an upgrade, and an old one is restored as it was and then migrated.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, time, timedelta
from decimal import Decimal
from itertools import islice
from typing import Any

from django.core.management.color import no_style
from django.db import DataError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Field, JSONField, Model
from django.utils.duration import duration_iso_string

from console.backups.connections import Database, connected, run
from ingest.store.copying.interface import Table
from trust.errors import Conflict

# One row can be a megabyte of a pack.
_ROWS_PER_STEP = 32


def applied_migrations(database: Database) -> list[str]:
    return sorted(".".join(key) for key in MigrationRecorder(database).applied_migrations())


def known_migrations() -> set[str]:
    on_disk = MigrationLoader(None).disk_migrations
    squashed = (key for migration in on_disk.values() for key in migration.replaces)
    return {".".join(key) for key in (*on_disk, *squashed)}


def models_after(migrations: Sequence[str]) -> dict[str, type[Model]]:
    """By table."""
    keys = [(app, name) for app, _, name in (each.partition(".") for each in migrations)]
    apps = MigrationLoader(None).project_state(keys).apps
    labels = {app for app, _ in keys}
    return {
        model._meta.db_table: model
        for model in apps.get_models(include_auto_created=True)
        if model._meta.app_label in labels and model._meta.managed and not model._meta.proxy
    }


def read_tables(database: Database, migrations: Sequence[str]) -> Iterator[Table]:
    for name, model in sorted(models_after(migrations).items()):
        fields = _fields(model)
        yield Table(name, list(fields), _rows(database, model, list(fields.values())))


def drop_tables() -> None:
    """On PostgreSQL. Tables that are not Sandwatch's stay."""
    names = [*models_after(applied_migrations(connection)), "django_migrations"]
    run(connection, f"DROP TABLE IF EXISTS {', '.join(map(connection.ops.quote_name, names))}")


def load_tables(migrations: Sequence[str], tables: Iterable[Table]) -> None:
    """Into a database that has none of them."""
    executor = MigrationExecutor(connection)
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    executor.migrate([], [step for step in whole if str(step[0]) in migrations])
    models = models_after(migrations)
    # One transaction, at whose end the foreign keys are checked.
    with connected() as database, transaction.atomic(database.alias):
        for table in tables:
            _insert(database, models[table.name], table)
        for sql in database.ops.sequence_reset_sql(no_style(), list(models.values())):
            run(database, sql)


def _fields(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    fields = [field for field in model._meta.local_fields if field.concrete]
    return dict(sorted((str(field.column), field) for field in fields))


def _rows(
    database: Database, model: type[Model], fields: Sequence["Field[Any, Any]"]
) -> Iterator[Sequence[Any]]:
    rows = model._base_manager.using(database.alias).order_by()
    for row in rows.values_list(*(field.attname for field in fields)).iterator(_ROWS_PER_STEP):
        yield list(map(_plain, fields, row))


def _insert(database: Database, model: type[Model], table: Table) -> None:
    fields, quote = _fields(model), database.ops.quote_name
    if list(fields) != list(table.columns):
        raise Conflict(f"The columns of {table.name} are not those of any release of Sandwatch.")
    sql = (
        f"INSERT INTO {quote(table.name)} ({', '.join(map(quote, fields))}) "
        f"VALUES ({', '.join(['%s'] * len(fields))})"
    )
    rows = (
        [_stored(database, *pair) for pair in zip(fields.values(), row, strict=True)]
        for row in table.rows
    )
    run(database, f"DELETE FROM {quote(table.name)}")  # A migration may have added rows.
    try:
        with database.cursor() as cursor:
            while some := list(islice(rows, _ROWS_PER_STEP)):
                cursor.executemany(sql, some)
    except DataError as error:
        cause = str(error).splitlines()[0]
        raise Conflict(f"This database cannot hold a row of {table.name}: {cause}.") from None


def _plain(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None and field.null:
        return None
    if isinstance(field, JSONField):
        # As PostgreSQL would give it back, so that a row has one digest on both engines.
        return json.dumps(json.loads(json.dumps(value), parse_float=_number), sort_keys=True)
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    if isinstance(value, memoryview):
        return bytes(value)
    return value if isinstance(value, str | bytes | int | float) else str(value)


def _number(text: str) -> float:
    return int(Decimal(text)) if abs(float(text)) >= 1e16 else float(text) + 0.0


def _stored(database: Database, field: "Field[Any, Any]", value: Any) -> Any:
    if value is None:
        return None
    if isinstance(field, JSONField):
        return database.ops.adapt_json_value(json.loads(value), None)
    return field.get_db_prep_save(field.to_python(value), database)
