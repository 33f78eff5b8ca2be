"""Detectors' memory, in the control database."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime

import msgspec
from django.utils import timezone

from ingest.detectors.memory import Value
from runbooks.detection.models import Remembered

_FORGOTTEN_AT_ONCE = 5000


class StoredMemory:
    def __init__(self, fleet: str, detector: str) -> None:
        self._owner = (fleet, detector)

    def load(self, keys: Iterable[str], kind: type[Value]) -> dict[str, Value]:
        wanted = {self._digest(key): key for key in keys}
        rows = Remembered.objects.in_bulk(list(wanted)).values()
        return {wanted[row.digest]: msgspec.json.decode(row.value, type=kind) for row in rows}

    def save(self, values: Mapping[str, object], *, until: datetime) -> None:
        rows = [
            Remembered(
                digest=self._digest(key), value=msgspec.json.encode(value).decode(), until=until
            )
            for key, value in values.items()
        ]
        Remembered.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["digest"], update_fields=["value", "until"]
        )

    def _digest(self, key: str) -> str:
        return hashlib.blake2b(ascii((*self._owner, key)).encode(), digest_size=16).hexdigest()


def forget_old() -> None:
    old = Remembered.objects.filter(until__lt=timezone.now())
    if old.exists():
        old.filter(pk__in=old.values("pk")[:_FORGOTTEN_AT_ONCE]).delete()
