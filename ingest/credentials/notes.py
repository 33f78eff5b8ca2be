"""Text about a credential must not hold it, and a bare password is nothing that a rule finds."""

import re

from sandwatch.redaction.markers import marker
from trust.redaction import server_redactor

_WORD = re.compile(r"\S+")
_QUOTES = "\"'`\u2018\u2019\u201c\u201d"


def spellings(word: str) -> list[str]:
    """The word as it is, and without what prose puts around one."""
    unwrapped = word.strip(f"{_QUOTES}()[]<>,.;:")
    return [form for form in dict.fromkeys([word, word.strip(_QUOTES), unwrapped]) if form]


def without_credential(text: str, fingerprint: str) -> str:
    def hide(word: re.Match[str]) -> str:
        for form in spellings(word[0]):
            if server_redactor().fingerprint(form) == fingerprint:
                return word[0].replace(form, marker("password", fingerprint))
        return word[0]

    return _WORD.sub(hide, text)
