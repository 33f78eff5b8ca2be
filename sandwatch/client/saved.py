"""What a runner remembers through a restart: who it is, and the state that it obeys."""

import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from sandwatch.client import files
from sandwatch.control.state import StateRefused, VerifiedState, verify_state
from sandwatch.signatures import Signed

# The latest state, or the one that brought the last bundle that could be loaded.
Series = Literal["state", "loaded"]

logger = logging.getLogger("sandwatch.client")


class Identity(msgspec.Struct, frozen=True, kw_only=True):
    runner: str
    fleet: str
    fingerprint_key: bytes
    # Of the token under which the console said so.
    token_hash: str


class Saved:
    """Each revision has a file of its own, so that a slow process cannot overwrite a later one."""

    def __init__(self, folder: Path, root_hash: str) -> None:
        self._folder = folder
        self._root_hash = root_hash

    def identity(self) -> Identity | None:
        try:
            return msgspec.json.decode((self._folder / "identity.json").read_bytes(), type=Identity)
        except (OSError, ValueError, msgspec.DecodeError):
            return None

    def save_identity(self, identity: Identity) -> None:
        try:
            files.replace(self._folder / "identity.json", msgspec.json.encode(identity))
        except OSError as error:
            logger.warning("The runner's identity cannot be saved: %s", error)

    def state(self, fleet: str, series: Series = "state") -> VerifiedState | None:
        """The latest that verifies."""
        for path in reversed(self._state_files(series)):
            try:
                signed = msgspec.json.decode(path.read_bytes(), type=Signed)
                return verify_state(signed, root_hash=self._root_hash, fleet=fleet)
            except FileNotFoundError:
                if not path.is_symlink():
                    # Another process has just saved a later one.
                    return self.state(fleet, series)
            except (OSError, StateRefused, ValueError, msgspec.DecodeError) as error:
                logger.warning("The saved state %s is ignored: %s", path, error)
        return None

    def save_state(self, verified: VerifiedState, series: Series = "state") -> None:
        path = self._folder / f"{series}-{verified.state.revision:016}.json"
        try:
            files.replace(path, msgspec.json.encode(verified.signed))
            for other in self._state_files(series):
                if other < path:
                    other.unlink(missing_ok=True)
        except OSError as error:
            logger.warning("The state is obeyed but will not survive a restart: %s", error)

    def current_at(self) -> float:
        """When the saved state was last known to be the console's latest; 0 if never."""
        try:
            return (self._folder / "current").stat().st_mtime
        except OSError:
            return 0

    def save_current_at(self, moment: float) -> None:
        with suppress(OSError):
            (self._folder / "current").touch(mode=0o600)
            os.utime(self._folder / "current", (moment, moment))

    def _state_files(self, series: Series) -> list[Path]:
        try:
            return sorted(self._folder.glob(f"{series}-*.json"))
        except OSError:
            return []
