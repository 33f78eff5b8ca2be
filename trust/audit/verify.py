"""Checking the audit log against its own hashes and the signed checkpoints."""

import msgspec

from sandwatch.signatures import SignatureError, Signed, verify
from trust import keys
from trust.audit.chain import CHECKPOINT_TYPE, GENESIS, Body, CheckpointBody, chain_hash, leaf_hash
from trust.audit.models import AuditEntry, AuditHead, Checkpoint
from trust.errors import Conflict

_COPIED_COLUMNS = ("time", "tenant", "actor", "action", "target")


class BrokenLog(Conflict):
    """The message names the first entry that cannot be trusted."""


def verify_log() -> int:
    """Return the number of entries checked."""
    # Read before the entries, so that whatever is appended meanwhile only makes the log longer.
    signed = dict(map(_open_checkpoint, Checkpoint.objects.all()))
    expected = max([*signed, *AuditHead.objects.values_list("size", flat=True)], default=0)
    size, chain = 0, GENESIS
    for entry in AuditEntry.objects.order_by("id").iterator():
        size += 1
        if entry.id != size:
            raise BrokenLog(f"Audit entry {size} is missing.")
        if not _is_intact(entry):
            raise BrokenLog(f"Audit entry {size} has been changed.")
        chain = chain_hash(chain, entry.leaf)
        if chain != entry.chain:
            raise BrokenLog(f"Audit entry {size} does not follow from the entry before it.")
        if signed.get(size, chain) != chain:
            raise BrokenLog(f"The log up to entry {size} differs from its signed checkpoint.")
    if size < expected:
        raise BrokenLog(f"The log ends at entry {size}, but once had {expected}.")
    return size


def _is_intact(entry: AuditEntry) -> bool:
    try:
        body = msgspec.json.decode(entry.body, type=Body)
        leaf = leaf_hash(entry.salt, entry.body)
    except (ValueError, msgspec.DecodeError):
        return False
    copies_agree = all(getattr(entry, name) == getattr(body, name) for name in _COPIED_COLUMNS)
    return leaf == entry.leaf and copies_agree


def _open_checkpoint(checkpoint: Checkpoint) -> tuple[int, str]:
    try:
        payload = verify(
            msgspec.json.decode(checkpoint.signed, type=Signed),
            root_hash=keys.root_hash(),
            purpose="checkpoint",
            payload_type=CHECKPOINT_TYPE,
        )
    except (SignatureError, msgspec.DecodeError) as error:
        raise BrokenLog(f"The checkpoint at entry {checkpoint.size} is bad: {error}.") from None
    body = msgspec.json.decode(payload, type=CheckpointBody)
    return body.size, body.chain
