"""Empty databases on the PostgreSQL server that the suite was pointed at, if any."""

import os
import uuid
from contextlib import contextmanager
from urllib.parse import urlsplit

import psycopg

POSTGRES_URL = os.environ.get("SANDWATCH_TEST_POSTGRES_URL", "")


@contextmanager
def empty_postgres_database():
    name = f"sandwatch_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(POSTGRES_URL)._replace(path=f"/{name}").geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def disconnect_all(name):
    with psycopg.connect(POSTGRES_URL, autocommit=True) as server:
        server.execute(
            "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
        )
