from typing import Any

from django.apps import AppConfig
from django.db.models.signals import post_migrate


class ConsoleConfig(AppConfig):
    name = "console"

    def ready(self) -> None:
        post_migrate.connect(_migrate_event_store)


def _migrate_event_store(app_config: AppConfig, **_: Any) -> None:
    """`manage.py migrate` covers the events too, although they are no Django model."""
    if app_config.name == "ingest":
        from ingest.storage import event_store

        event_store().migrate()
