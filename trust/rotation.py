"""Replacing a working key. What it signed carries its certificate, and so stays valid."""

from django.conf import settings
from django.db import transaction

from sandwatch.signatures import Purpose, key_hash
from trust import keys
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict
from trust.keyfiles import replace_key


@transaction.atomic
def rotate_key(actor: Actor, purpose: Purpose) -> str:
    """Return the new key's fingerprint. The old private key is destroyed."""
    actor.require(Right.ADMINISTER, tenant="")
    before = fingerprint(purpose)
    try:
        replace_key(settings.KEYS_DIR, purpose)
    except OSError as error:
        raise Conflict(
            f"Cannot write to {settings.KEYS_DIR}: {error.strerror}. Point SANDWATCH_KEYS_DIR at "
            "a copy that can be written, rotate there, and hand that copy to every node."
        ) from None
    after = fingerprint(purpose)
    record(actor, "key.rotated", purpose, before=before, after=after)
    return after


def fingerprint(purpose: Purpose) -> str:
    return key_hash(keys.signer(purpose).key.public_key().public_bytes_raw())
