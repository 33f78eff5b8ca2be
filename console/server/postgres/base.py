from typing import Any

from django.db import connections
from django.db.backends.postgresql import base
from psycopg import OperationalError
from psycopg_pool import ConnectionPool


class DatabaseWrapper(base.DatabaseWrapper):
    """Each thread has one of these, and only those that give connections back use the pool.

    The threads of ingest and the control protocol keep their own, so slow pages cannot starve them.
    """

    borrows = False

    @property
    def pool(self) -> Any:
        return super().pool if self.borrows else None  # type: ignore[misc]

    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        if not self.borrows:
            return connection
        try:
            ConnectionPool.check_connection(connection)
        except OperationalError:
            # After a restart all are dead. The pool's own check would pause longer after each.
            self.pool.putconn(connection)
            self.pool.check()
            return super().get_new_connection(conn_params)
        return connection


def borrow_from_pool(**_: Any) -> None:
    """For the signal that starts a request or a task, whose end closes the connection."""
    wrapper = connections["default"]
    if isinstance(wrapper, DatabaseWrapper) and wrapper.connection is None:
        wrapper.borrows = True
