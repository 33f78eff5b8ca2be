"""Django's database settings, for either engine."""

from pathlib import Path
from typing import Any

import environ

_WAIT_SECONDS = 5
# So that a server which has gone silent is given up within half a minute. The URL overrides them.
_LIBPQ_DEFAULTS = {
    "connect_timeout": _WAIT_SECONDS,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}


def postgres(url: str, pool_size: int) -> dict[str, Any]:
    given: dict[str, Any] = environ.Env.db_url_config(url)
    pool = {
        "min_size": 1,
        "max_size": pool_size,
        "timeout": _WAIT_SECONDS,
        # The pool backs off for as long as it tries, and would be slow to see a recovery.
        "reconnect_timeout": _WAIT_SECONDS,
    }
    options = _LIBPQ_DEFAULTS | given.get("OPTIONS", {}) | {"pool": pool}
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
