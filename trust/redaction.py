"""The redactor that the server uses, with the install's key and the operator's settings."""

from functools import cache

from django.conf import settings

from sandwatch.redaction import Redactor
from trust import keys


@cache
def server_redactor() -> Redactor:
    return Redactor(
        keys.fingerprint_key(),
        personal_data=settings.REDACT_PERSONAL_DATA,
        card_numbers=settings.REDACT_CARD_NUMBERS,
        plugins=settings.REDACTION_PLUGINS,
    )
