"""Appending to the audit log."""

import secrets

import msgspec
from django.db import connection
from django.utils import timezone

from sandwatch.evidence.chain import CHECKPOINT_TYPE, Body, CheckpointBody, chain_hash, leaf_hash
from trust import keys
from trust.actors import Actor
from trust.audit.models import AuditEntry, AuditHead, Checkpoint


def record(
    actor: Actor, action: str, target: str, /, *, tenant: str = "", **details: object
) -> AuditEntry:
    """Append an entry to the caller's transaction. All text must be redacted already.

    Call it after taking every other lock: the chain's lock is held until the commit.
    """
    if not connection.in_atomic_block:
        raise RuntimeError("an audit entry belongs in the transaction of its action")
    head, _ = AuditHead.objects.select_for_update().get_or_create(pk=1)
    columns = {"tenant": tenant, "actor": actor.label, "action": action, "target": target}
    time = timezone.now()
    body = msgspec.json.encode(Body(version=1, time=time, details=details, **columns)).decode()
    salt = secrets.token_hex(16)
    leaf = leaf_hash(salt, body)
    head.size, head.chain = head.size + 1, chain_hash(head.chain, leaf)
    head.save()
    hashes = {"leaf": leaf, "chain": head.chain, "stamp": keys.stamp(head.chain)}
    return AuditEntry.objects.create(
        id=head.size, time=time, body=body, salt=salt, **hashes, **columns
    )


def current_checkpoint() -> tuple[CheckpointBody, str]:
    """What the end of the log is now, and the signed document that says so."""
    head = AuditHead.objects.first() or AuditHead()
    body = CheckpointBody(head.size, head.chain, timezone.now())
    signed = keys.signer("checkpoint").sign(CHECKPOINT_TYPE, msgspec.json.encode(body))
    return body, msgspec.json.encode(signed).decode()


def sign_checkpoint() -> None:
    """Keep a checkpoint of the end of the log, unless there is one."""
    body, signed = current_checkpoint()
    if body.size:
        Checkpoint.objects.get_or_create(size=body.size, defaults={"signed": signed})
