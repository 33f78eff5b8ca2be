"""A node with other keys would sign states that runners refuse, and refuse every token."""

import hmac

from django.conf import settings
from django.db import connection

from console.nodes.models import KnownKey
from trust.errors import Conflict
from trust.keyfiles import LASTING, read_key


def check_keys() -> None:
    if KnownKey._meta.db_table not in connection.introspection.table_names():
        return
    known = dict(KnownKey.objects.values_list("name", "digest"))
    wrong = [f"{name}.key" for name, own in _digests().items() if known.get(name, own) != own]
    if wrong:
        raise Conflict(
            f"The keys in {settings.KEYS_DIR} are not the ones that this database was set up with "
            f"({'all' if len(wrong) == len(LASTING) else ', '.join(wrong)} differ). Copy the keys "
            "from another node or a backup, and point SANDWATCH_KEYS_DIR at them."
        )


def remember_keys() -> None:
    known = set(KnownKey.objects.values_list("name", flat=True))
    KnownKey.objects.bulk_create(
        KnownKey(name, digest) for name, digest in _digests().items() if name not in known
    )


def digest_of(key: bytes) -> str:
    return hmac.digest(key, b"known key", "sha256").hex()


def _digests() -> dict[str, str]:
    return {name: digest_of(read_key(settings.KEYS_DIR, name)) for name in LASTING}
