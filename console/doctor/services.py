"""The database, the event store, the broker and Sandwatch's own processes."""

import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import redis
from django.conf import settings
from django.db import connection

from console.backups.control import applied_migrations
from console.backups.unfinished import read_note
from console.backups.versions import refuse_newer
from console.doctor.findings import Finding
from console.nodes.keys import check_keys
from console.nodes.models import Node
from console.nodes.queries import live_nodes
from console.nodes.timekeeping import unheard_since
from console.server.migrating import is_behind
from ingest.storage import event_store
from ingest.store.opensearch.address import parse_address
from ingest.store.opensearch.cluster import Cluster
from runbooks.detection.coverage import stopped_since

_WAIT_SECONDS = 5
_MIGRATE = "Run `sandwatch migrate`, or start Sandwatch."


def check_database() -> Iterator[Finding]:
    if not settings.DATABASE_URL and not Path(connection.settings_dict["NAME"]).exists():
        yield Finding("database", "skipped", "It takes a data folder with its keys and database.")
        return
    if note := read_note():
        text = f"A {note.command} was cut short, so the data is not whole."
        yield Finding("database", "failed", text, note.advice)
        return
    refuse_newer("It", applied_migrations(connection))
    if is_behind():
        yield Finding("database", "warning", "It is empty, or of an earlier version.", _MIGRATE)
    elif settings.DATABASE_URL:
        yield Finding("database", "ok", "PostgreSQL answers, and is up to date.")
    else:
        yield Finding("database", "ok", f"SQLite, in {settings.DATA_DIR}, is up to date.")
    if settings.DATABASE_URL:
        yield from _check_postgres()


def check_keys_match() -> Iterator[Finding]:
    check_keys()
    yield Finding("keys", "ok", f"Those in {settings.KEYS_DIR} are this database's.")


def check_event_store() -> Iterator[Finding]:
    if settings.EVENT_STORE_URL.startswith("opensearch"):
        yield from _check_cluster()
    event_store().pending_batches(1)
    yield Finding("event store", "ok", "It answers.")


def check_broker() -> Iterator[Finding]:
    if not settings.BROKER_URL:
        yield Finding("broker", "ok", "Messages pass through the data folder.")
        return
    waits = {"socket_timeout": _WAIT_SECONDS, "socket_connect_timeout": _WAIT_SECONDS}
    with redis.Redis.from_url(settings.BROKER_URL, retry=None, **waits) as client:
        client.ping()
    yield Finding("broker", "ok", "Redis answers.")


def check_processes() -> Iterator[Finding]:
    # Those of `sandwatch up` do not report.
    if counts := Counter(node.role for node in live_nodes()):
        for role in Node.Role.values:
            if counts[role]:
                yield Finding("processes", "ok", f"Running as {role}: {counts[role]}.")
            else:
                remedy = f"Start `sandwatch {role}`."
                yield Finding("processes", "failed", f"No {role} is running.", remedy)
    if unheard_since():
        text = "The workers hear nothing from beat, and keep time themselves."
        yield Finding("processes", "warning", text, "Check beat and the broker.")
    if last := stopped_since():
        text = f"The detectors last ran at {last:%Y-%m-%d %H:%M} UTC, so no alert can open."
        yield Finding("processes", "failed", text, "Start Sandwatch, or read its worker's log.")


def check_public_url() -> Iterator[Finding]:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        direct.open(f"{settings.PUBLIC_URL}/readyz", timeout=_WAIT_SECONDS).close()
    except OSError as error:
        text = f"{settings.PUBLIC_URL} is not ready: {getattr(error, 'reason', error)}."
        remedy = "Start Sandwatch"
        if urlsplit(settings.PUBLIC_URL).scheme == "https":
            remedy += ", and check its proxy and certificate"
        # This machine may have no way to it, although people do.
        yield Finding("public URL", "warning", text, f"{remedy}.")
    else:
        yield Finding("public URL", "ok", f"{settings.PUBLIC_URL} can take events.")


def _check_postgres() -> Iterator[Finding]:
    with connection.cursor() as cursor:
        cursor.execute("SELECT name, setting FROM pg_settings")
        server = dict(cursor.fetchall())
        cursor.execute("SELECT count(*) FROM pg_stat_activity WHERE datname IS NOT NULL")
        used, most = cursor.fetchone()[0], int(server["max_connections"])
    if server["transaction_read_only"] == "on":
        yield Finding("database", "failed", "It is read-only.", "Name the primary, not a standby.")
    for name in ("fsync", "synchronous_commit"):
        if server[name] == "off":
            text = f"With {name} off, a crash can lose acknowledged events and toggles."
            yield Finding("database", "warning", text, "Turn it on in postgresql.conf.")
    if used > 0.8 * most:
        remedy = "Raise max_connections, or lower SANDWATCH_DATABASE_POOL."
        yield Finding("database", "warning", f"{used} of {most} connections are in use.", remedy)


def _check_cluster() -> Iterator[Finding]:
    address = parse_address(settings.EVENT_STORE_URL)
    with closing(Cluster(address, connections=1)) as cluster:
        status = cluster.call("GET", f"_cluster/health/{address.prefix}-*")["status"]
    remedy = "Bring its missing nodes back; `GET _cluster/allocation/explain` says more."
    if status == "red":
        yield Finding("event store", "failed", "Some events have no copy in reach.", remedy)
    elif status == "yellow":
        yield Finding("event store", "warning", "Some events lack a replica.", remedy)
