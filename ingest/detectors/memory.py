"""What a detector remembers about one fleet from one run to the next."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Protocol, TypeVar

import msgspec

Value = TypeVar("Value")


class Memory(Protocol):
    """Keys are any text. Values are whatever msgspec can write as JSON, and should stay small."""

    def load(self, keys: Iterable[str], kind: type[Value]) -> dict[str, Value]:
        """Those that are known. Ask for a whole batch's keys at once."""

    def save(self, values: Mapping[str, object], *, until: datetime) -> None:
        """They are forgotten some time after `until`, unless they are saved again."""


class PassingMemory:
    """For replays, which must leave nothing behind."""

    def __init__(self) -> None:
        self._values: dict[str, tuple[bytes, datetime]] = {}

    def load(self, keys: Iterable[str], kind: type[Value]) -> dict[str, Value]:
        known = (key for key in keys if key in self._values)
        return {key: msgspec.json.decode(self._values[key][0], type=kind) for key in known}

    def save(self, values: Mapping[str, object], *, until: datetime) -> None:
        self._values |= {key: (msgspec.json.encode(v), until) for key, v in values.items()}

    def forget(self, now: datetime) -> None:
        self._values = {key: kept for key, kept in self._values.items() if kept[1] > now}
