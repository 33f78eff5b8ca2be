"""The checks in order, each as far as those before it allow."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from console import folders
from console.doctor.configuration import check_key_files, load_settings
from console.doctor.findings import Finding, guarded
from console.doctor.machine import CLOCK_REMEDY, check_clock, check_disk


def examine() -> Iterator[Finding]:
    folder = folders.data_dir()
    remedy = "Let this account write there, or choose another folder with SANDWATCH_DATA_DIR."
    yield from guarded("disk", lambda: check_disk(folder), remedy)
    keys = yield from check_key_files()
    with tempfile.TemporaryDirectory() as spare:
        if (yield from load_settings(keys, Path(spare))):
            yield from _services(has_keys=keys is not None)
        else:
            yield Finding("services", "skipped", "They are checked once the settings are right.")


def _services(*, has_keys: bool) -> Iterator[Finding]:
    from django.conf import settings

    from console.doctor import services

    remedy = (
        "Check that PostgreSQL runs, and that SANDWATCH_DATABASE_URL is right."
        if settings.DATABASE_URL
        else "If it is damaged, restore a backup."
    )
    database = list(guarded("database", services.check_database, remedy))
    yield from database
    if database[0].result == "ok":
        if has_keys:
            yield from guarded("keys", services.check_keys_match, "")
        else:
            remedy = "Copy them from another node or a backup, and set SANDWATCH_KEYS_DIR."
            yield Finding("keys", "failed", "This machine lacks the database's keys.", remedy)
        remedy = "Check that it runs and that its URL is right, then run `sandwatch migrate`."
        yield from guarded("event store", services.check_event_store, remedy)
        yield from guarded("clock", check_clock, CLOCK_REMEDY)
        yield from guarded("processes", services.check_processes, "")
    else:
        for check in ("event store", "clock", "processes"):
            yield Finding(check, "skipped", "It is checked once the database is ready.")
    remedy = "Check that Redis runs, and that SANDWATCH_BROKER_URL is right."
    yield from guarded("broker", services.check_broker, remedy)
    if "SANDWATCH_PUBLIC_URL" in os.environ or folders.has_served(settings.DATA_DIR):
        yield from guarded("public URL", services.check_public_url, "Check SANDWATCH_PUBLIC_URL.")
    elif settings.BROKER_URL:
        text = "It is not set, so links in notifications lead nowhere."
        yield Finding("public URL", "warning", text, "Set SANDWATCH_PUBLIC_URL on every node.")
