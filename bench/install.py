"""A throwaway install inside the benchmark's own process."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.management import call_command


@contextmanager
def throwaway_install() -> Iterator[None]:
    """Import the server's modules only inside it."""
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("SANDWATCH_")]:
            del os.environ[name]
        os.environ.update(SANDWATCH_DATA_DIR=folder, DJANGO_SETTINGS_MODULE="console.settings")
        django.setup()
        from ingest.storage import event_store

        call_command("migrate", verbosity=0)
        event_store().migrate()
        yield
