"""With an enrolment token, a runner first gets a token of its own, and keeps renewing it."""

import logging
import os
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import msgspec

from sandwatch.client import files
from sandwatch.client.connection import CallFailed, Connection, decoded
from sandwatch.client.options import Options
from sandwatch.control.messages import REGISTER_PATH, Registered, Registration

KEY_BYTES = 32

logger = logging.getLogger("sandwatch.client")


def connect(options: Options) -> Connection:
    return _Registering(options) if options.runner_key else Connection(options.url, options.token)


def runner_key(folder: Path) -> bytes:
    """Kept in the folder, so that all who share the folder, restarts too, are one runner."""
    key, path = secrets.token_bytes(KEY_BYTES), folder / "runner.key"
    draft = folder / f".key-{secrets.token_hex(8)}"
    try:
        if not path.exists():
            files.replace(draft, key)
            # Of racing processes, one wins for all.
            with suppress(FileExistsError):
                os.link(draft, path)
            draft.unlink()
            files.sync(folder)
        if len(saved := path.read_bytes()) != KEY_BYTES:
            raise OSError(f"{path} is damaged")
    except OSError as error:
        logger.warning("This runner will have another name after a restart: %s", error)
        return key
    return saved


class _Registering(Connection):
    """Registering is safe to repeat, so each connection does its own and none waits for another."""

    def __init__(self, options: Options) -> None:
        super().__init__(options.url, options.token)
        self._enrolment = _bearer(options.token)
        self._registration = msgspec.json.encode(Registration(options.runner_key))
        self._own: dict[str, str] = {}
        self._renew_at = 0.0

    def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> bytes:
        if "Authorization" in headers:  # The base class is repeating a request.
            return super().post(path, body, headers)
        if not self._own or time.monotonic() >= self._renew_at:
            self._register()
        try:
            return super().post(path, body, {**headers, **self._own})
        except CallFailed as error:
            if error.status == 401:
                self._own = {}
            raise

    def _register(self) -> None:
        try:
            reply = super().post(REGISTER_PATH, self._registration, self._enrolment)
        except CallFailed:
            if not self._own:
                raise
            return  # The token in hand has half its time left.
        registered = decoded(reply, Registered)
        self._own = _bearer(registered.token)
        self._renew_at = time.monotonic() + registered.seconds / 2


def _bearer(token: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {token}"}
