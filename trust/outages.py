"""What to tell someone whose request met a database that is away or full."""

import logging
import sqlite3

from django.db import InterfaceError, OperationalError

from trust.errors import Unavailable

OUTAGES = (OperationalError, InterfaceError)
_POSTGRES_DISK_FULL = "53100"

logger = logging.getLogger(__name__)


def refusal_for(outage: BaseException) -> Unavailable:
    """The database's own words can name hosts and accounts, so they go only to the log."""
    logger.warning("The database is unavailable: %s", outage)
    cause = outage.__cause__
    if (
        getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
        or getattr(cause, "sqlstate", None) == _POSTGRES_DISK_FULL
    ):
        return Unavailable(
            "The database's disk is full, so this was not saved. Toggles in force stay in force. "
            "Free some space and try again."
        )
    return Unavailable("The database is unavailable; try again.")
