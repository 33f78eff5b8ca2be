"""What a runner says in words, which is as hostile as any other text from a sandbox."""

from trust.redaction import server_redactor
from trust.text import redacted_note

MAX_REMARK_LENGTH = 500


def kept_remark(text: str) -> str:
    # Redacted before it is cut, because half a secret would not be recognised.
    whole, _ = server_redactor().redact_text(text)
    return redacted_note("remark", whole[:MAX_REMARK_LENGTH])
