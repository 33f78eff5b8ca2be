import struct
from collections.abc import Iterable, Iterator

from django.db import models
from django.utils import timezone

from sandwatch.evidence.seals import Leaf

_LEAF = struct.Struct(">q32s")


def packed(leaves: Iterable[Leaf]) -> bytes:
    return b"".join(_LEAF.pack(time, bytes.fromhex(event_hash)) for time, event_hash in leaves)


class LeafList(models.Model):
    """The leaves of some events of one tenant and one UTC day, in order."""

    tenant = models.TextField(blank=True)
    # In event time, as microseconds since 1970.
    first = models.BigIntegerField()
    last = models.BigIntegerField(db_index=True)
    data = models.BinaryField()

    class Meta:
        abstract = True

    def leaves(self) -> Iterator[Leaf]:
        whole = self.data[: len(self.data) - len(self.data) % _LEAF.size]
        return (Leaf(time, raw.hex()) for time, raw in _LEAF.iter_unpack(whole))


class Unsealed(LeafList):
    """Folded, and waiting for the next seal."""

    day = models.IntegerField()
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        # Sealing finds its work without reading ten minutes of leaves.
        indexes = [models.Index(fields=["tenant", "day", "created_at"], name="unsealed_by_day")]

    def __str__(self) -> str:
        return f"unsealed events {self.pk}"


class Seal(LeafList):
    """A seal that stands. The audit entry of the same number holds its digest."""

    id = models.BigIntegerField(primary_key=True)
    # When its events were first sealed, by this seal or one that it replaces.
    sealed_at = models.DateTimeField()
    # Expiry's notes: whether any event may still have text, and when it last looked.
    has_text = models.BooleanField(default=True)
    visited_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"seal {self.pk}"


class Amendment(models.Model):
    """Changes to a seal's events that are under way. It also keeps other changers out."""

    seal = models.OneToOneField(Seal, primary_key=True, on_delete=models.CASCADE)
    # A `Plan`, as JSON.
    plan = models.TextField()
    stamp = models.CharField(max_length=64)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"amendment of seal {self.pk}"
