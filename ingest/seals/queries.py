"""Reading seals, and telling whether they are the ones that the log vouches for."""

from collections.abc import Iterator

import msgspec
from django.db.models import QuerySet

from ingest.seals.models import Seal
from sandwatch.evidence.matching import Leaves
from sandwatch.evidence.seals import SEAL_ACTIONS, Statement, digest_of, micros
from trust.audit.models import AuditEntry
from trust.audit.verify import is_genuine


def statement_of(entry: AuditEntry) -> Statement:
    return msgspec.convert(entry.details, Statement)


def is_intact(seal: Seal) -> bool:
    entry = AuditEntry.objects.filter(pk=seal.pk, action__in=SEAL_ACTIONS).first()
    if entry is None or not is_genuine(entry):
        return False
    said = statement_of(entry)
    found = (seal.tenant, seal.first, seal.last, digest_of(seal.leaves()))
    return found == (entry.tenant, micros(said.first), micros(said.last), said.digest)


def leaves_in_order(seals: QuerySet[Seal]) -> Iterator[Leaves]:
    """One at a time. A seal that is replaced meanwhile is left out."""
    for number in list(seals.order_by("first", "pk").values_list("pk", flat=True)):
        if seal := Seal.objects.filter(pk=number).first():
            yield Leaves(seal.first, seal.pk, seal.leaves())
