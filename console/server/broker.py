"""Where Celery's messages wait: in Redis, or in the data folder."""

import ssl
import time
import uuid
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from kombu.transport import filesystem
from kombu.utils.json import dumps

from console import folders

_TIMEOUT_SECONDS = 5


def broker_options() -> dict[str, Any]:
    return _redis(settings.BROKER_URL) if settings.BROKER_URL else _files()


def _redis(url: str) -> dict[str, Any]:
    options: dict[str, Any] = {
        "broker_url": url,
        "broker_transport_options": {
            "socket_timeout": _TIMEOUT_SECONDS,
            "socket_connect_timeout": _TIMEOUT_SECONDS,
            "socket_keepalive": True,
            "health_check_interval": _TIMEOUT_SECONDS,
        },
    }
    is_stated = any(name.startswith("ssl_") for name in parse_qs(urlsplit(url).query))
    if url.startswith("rediss:") and not is_stated:
        # Left to itself, Kombu accepts any certificate.
        options["broker_use_ssl"] = {"ssl_cert_reqs": ssl.CERT_REQUIRED}
    return options


def _files() -> dict[str, Any]:
    queue = folders.scratch(settings.DATA_DIR) / "broker"
    queue.mkdir(parents=True, exist_ok=True)
    return {
        "broker_url": "filesystem://localhost",
        "broker_transport": "console.server.broker:Transport",
        "broker_transport_options": {
            "data_folder_in": str(queue),
            "data_folder_out": str(queue),
            "control_folder": str(queue / "control"),
            "polling_interval": 0.1,
        },
    }


class Channel(filesystem.Channel):
    """Kombu writes a message in place, so a worker that polls just then reads half and dies."""

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out) / f"{time.time_ns()}_{uuid.uuid4()}.draft"
        try:
            draft.write_text(dumps(payload))
        except OSError:
            draft.unlink(missing_ok=True)  # A full disk would gather one for each attempt.
            raise
        draft.rename(draft.with_suffix(f".{queue}.msg"))


class Transport(filesystem.Transport):
    Channel = Channel
