from typing import Any

from django.apps import AppConfig
from django.core import checks
from django.db.models.signals import post_migrate

from console.server.safety import deploy_check


class ConsoleConfig(AppConfig):
    name = "console"

    def ready(self) -> None:
        post_migrate.connect(_migrate_event_store)
        checks.register(deploy_check, checks.Tags.security, deploy=True)


def _migrate_event_store(app_config: AppConfig, **_: Any) -> None:
    """`manage.py migrate` covers the events too, although they are no Django model."""
    if app_config.name == "ingest":
        from ingest.storage import event_store

        event_store().migrate()
