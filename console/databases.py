"""Django's database settings, for either engine."""

from pathlib import Path
from typing import Any

import environ

from ingest.store.libpq import LIBPQ_DEFAULTS

_WAIT_SECONDS = 5


def postgres(url: str, pool_size: int) -> dict[str, Any]:
    given: dict[str, Any] = environ.Env.db_url_config(url)
    pool = {
        "min_size": 1,
        "max_size": pool_size,
        "timeout": _WAIT_SECONDS,
        # The pool backs off for as long as it tries, and would be slow to see a recovery.
        "reconnect_timeout": _WAIT_SECONDS,
    }
    options = LIBPQ_DEFAULTS | given.get("OPTIONS", {}) | {"pool": pool}
    return given | {"ENGINE": "console.server.postgres", "OPTIONS": options}


def sqlite(path: Path) -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": path,
        "OPTIONS": {
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
            # Writers queue at the start of a transaction, where waiting is safe.
            "transaction_mode": "IMMEDIATE",
            "timeout": 15,
        },
    }
