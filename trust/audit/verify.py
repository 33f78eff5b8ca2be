"""Checking the audit log against its own hashes and the signed checkpoints."""

from collections.abc import Iterable, Sequence

import msgspec

from sandwatch.evidence.chain import GENESIS, Body, CheckpointBody, chain_hash, leaf_hash
from sandwatch.evidence.checkpoints import open_checkpoint
from sandwatch.evidence.errors import Unverified
from trust import keys
from trust.audit.expiry import expired_ranges, is_recorded_as_expired
from trust.audit.models import AuditEntry, AuditHead, Checkpoint
from trust.audit.queries import every_entry
from trust.errors import Conflict

_COPIED_COLUMNS = ("time", "tenant", "actor", "action", "target")


class BrokenLog(Conflict):
    """The message names the first entry that cannot be trusted."""


def verify_log(kept: Sequence[CheckpointBody] = ()) -> int:
    """Return the number of entries checked. `kept` are checkpoints from outside the database."""
    # Read before the entries, so that whatever is appended meanwhile only makes the log longer.
    signed = {(body.size, body.chain) for body in [*_own_checkpoints(), *kept]}
    due = sorted((pair for pair in signed if pair[0]), reverse=True)
    expected = max([0, *dict(due), *AuditHead.objects.values_list("size", flat=True)])
    expired = expired_ranges()[::-1]
    size, chain = 0, GENESIS
    for entry in every_entry(AuditEntry.objects.all()):
        size += 1
        if entry.id != size:
            raise BrokenLog(f"Audit entry {size} is missing.")
        while expired and expired[-1][1] < size:
            expired.pop()
        if _is_blank(entry):
            # It may have expired since the ranges were read.
            if not ((expired and expired[-1][0] <= size) or is_recorded_as_expired(size)):
                raise BrokenLog(f"Audit entry {size} has been erased, and not by expiry.")
        elif not _matches_its_leaf(entry):
            raise BrokenLog(f"Audit entry {size} has been changed.")
        if not _follows(entry, chain):
            raise BrokenLog(f"Audit entry {size} does not follow from the entry before it.")
        chain = entry.chain
        if entry.stamp != keys.stamp(chain):
            raise BrokenLog(f"Audit entry {size} was not written by this server.")
        while due and due[-1][0] == size:
            if due.pop()[1] != chain:
                raise BrokenLog(f"The log up to entry {size} differs from its signed checkpoint.")
    if size < expected:
        raise BrokenLog(f"The log ends at entry {size}, but once had {expected}.")
    if stray := AuditEntry.objects.filter(pk__lt=1).first():
        raise BrokenLog(f"Audit entry {stray.pk} was not written by this server.")
    return size


def is_genuine(entry: AuditEntry) -> bool:
    """Whether this server wrote the entry, judged without reading the whole log."""
    before = AuditEntry.objects.filter(pk=entry.pk - 1).values_list("chain", flat=True).first()
    stamped = entry.stamp == keys.stamp(entry.chain)
    return stamped and _matches_its_leaf(entry) and _follows(entry, before or GENESIS)


def _is_blank(entry: AuditEntry) -> bool:
    return not any((entry.body, entry.salt, entry.tenant, entry.actor, entry.action, entry.target))


def _follows(entry: AuditEntry, chain: str) -> bool:
    try:
        return chain_hash(chain, entry.leaf) == entry.chain
    except ValueError:
        return False


def _matches_its_leaf(entry: AuditEntry) -> bool:
    try:
        body = msgspec.json.decode(entry.body, type=Body)
        leaf = leaf_hash(entry.salt, entry.body)
    except (ValueError, msgspec.DecodeError):
        return False
    copies_agree = all(getattr(entry, name) == getattr(body, name) for name in _COPIED_COLUMNS)
    return leaf == entry.leaf and copies_agree


def _own_checkpoints() -> Iterable[CheckpointBody]:
    root = keys.root_hash()
    try:
        for each in Checkpoint.objects.iterator():
            yield open_checkpoint(each.signed, root, f"The checkpoint at entry {each.size}")
    except Unverified as error:
        raise BrokenLog(str(error)) from None
