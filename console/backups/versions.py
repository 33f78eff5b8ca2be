"""An older program refuses newer data."""

from collections.abc import Sequence

from console.backups.control import known_migrations
from ingest.store import schema
from trust.errors import Conflict


def refuse_newer(what: str, migrations: Sequence[str], event_schema: int = 0) -> None:
    if unknown := sorted({*migrations} - known_migrations()):
        cause = f"this one lacks the migration {unknown[0]}"
    elif event_schema > schema.VERSION:
        cause = f"its events have schema {event_schema}; this one knows {schema.VERSION}"
    else:
        return
    raise Conflict(
        f"{what} was written by a newer Sandwatch ({cause}). Upgrade Sandwatch, or restore a "
        "backup from before the upgrade."
    )
