"""The redactor: one object for text, JSON values, streams and events."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, Literal

from sandwatch.events import MAX_TEXT_BYTES, REDACTION_FAILED, Event, Redaction
from sandwatch.redaction.event_fields import redact_event
from sandwatch.redaction.fingerprints import fingerprint
from sandwatch.redaction.markers import marker
from sandwatch.redaction.scanner import Scanner
from sandwatch.redaction.stream import redact_stream
from sandwatch.redaction.structures import Walk
from sandwatch.redaction.text import TextRedactor, decode, encode


class Redactor:
    """Thread-safe. Rules are compiled once in a process, so further redactors cost nothing.

    Without a `key`, markers and findings have no fingerprint. `plugins` names detect-secrets
    plugins, each as `module:Class` or the path of a `.py` file; a bad one raises `PluginError`.
    """

    def __init__(
        self,
        key: bytes | None,
        *,
        personal_data: bool = False,
        card_numbers: bool = True,
        plugins: Sequence[str] = (),
    ) -> None:
        self._text = TextRedactor(_scanner(personal_data, card_numbers, tuple(plugins)), key)

    def fingerprint(self, secret: str) -> str:
        """Return what a finding gets for `secret`, in whatever encoding it is found."""
        return fingerprint(self._text.key, encode(secret))

    def redact_text(self, text: str) -> tuple[str, list[Redaction]]:
        """Return the text with markers, and a finding for each. A failure leaves one marker."""
        found: list[Redaction] = []
        try:
            data = self._text.redact(encode(text), found)
            return decode(data) if found else text, found
        except Exception:
            return _failure()

    def redact_json(self, value: Any) -> tuple[Any, list[Redaction]]:
        """Return a redacted copy, keys included. A failure leaves one marker for the whole."""
        walk = Walk(self._text)
        try:
            return walk.value(value, ()), walk.found
        except Exception:
            return _failure()

    def redact_stream(self, chunks: Iterable[str]) -> Iterator[str]:
        """Redact text as it arrives, a run of whole lines at a time. A failure raises."""
        return map(decode, redact_stream(self._text, map(encode, chunks)))

    def redact_event(
        self, event: Event, *, by: Literal["runner", "server"], max_text_bytes: int = MAX_TEXT_BYTES
    ) -> None:
        """Redact and then cut every string in place, adding to `event.redactions`. Never raises.

        A field that takes more work than its length allows is dropped, like one that fails.
        """
        redact_event(self._text, event, by, max_text_bytes)


def _failure() -> tuple[str, list[Redaction]]:
    # The exception goes unreported, because its message may quote the text.
    return marker(REDACTION_FAILED), [Redaction(kind=REDACTION_FAILED)]


@cache
def _scanner(personal_data: bool, card_numbers: bool, plugins: tuple[str, ...]) -> Scanner:
    # detect-secrets is slow to import, and many who import this package never redact.
    from sandwatch.redaction.plugins import build_scanner

    return build_scanner(personal_data=personal_data, card_numbers=card_numbers, plugins=plugins)
