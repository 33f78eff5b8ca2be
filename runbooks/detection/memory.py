"""Detectors' memory, in the control database."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime

import msgspec
from django.utils import timezone

from ingest.detectors.memory import Value
from ingest.upserts import upsert
from runbooks.detection.models import Remembered

_READ_AT_ONCE = 900
_FORGOTTEN_AT_ONCE = 5000


class StoredMemory:
    def __init__(self, fleet: str, detector: str) -> None:
        self._owner = (fleet, detector)

    def load(self, keys: Iterable[str], kind: type[Value]) -> dict[str, Value]:
        wanted = {self._digest(key): key for key in keys}
        decode, digests, found = msgspec.json.Decoder(kind).decode, list(wanted), {}
        for start in range(0, len(digests), _READ_AT_ONCE):
            rows = Remembered.objects.filter(pk__in=digests[start : start + _READ_AT_ONCE])
            for digest, value in rows.values_list("digest", "value"):
                found[wanted[digest]] = decode(value)
        return found

    def save(self, values: Mapping[str, object], *, until: datetime) -> None:
        rows = (
            (self._digest(key), msgspec.json.encode(value).decode(), until)
            for key, value in values.items()
        )
        upsert(Remembered, ("digest", "value", "until"), rows, key=["digest"])

    def _digest(self, key: str) -> str:
        return hashlib.blake2b(ascii((*self._owner, key)).encode(), digest_size=16).hexdigest()


def forget_old() -> None:
    old = Remembered.objects.filter(until__lt=timezone.now())
    if old.exists():
        old.filter(pk__in=old.values("pk")[:_FORGOTTEN_AT_ONCE]).delete()
