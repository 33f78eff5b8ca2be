"""Finds secrets in a bundle, which is kept for good and sent to every runner."""

import re
from collections.abc import Iterator

from sandwatch.policy.problems import Problem
from sandwatch.policy.syntax import Node
from sandwatch.redaction import Redactor, kind_label
from sandwatch.redaction.markers import MARKER

_MARKER = re.compile(MARKER.pattern.decode())


def secrets_in_text(text: str) -> list[Problem]:
    """As it was written, comments included."""
    return [_problem(text.count("\n", 0, start) + 1, kind) for start, kind in _secrets(text)]


def secrets_in_values(node: Node) -> Iterator[Problem]:
    """As it is read, since an escape or a folded line can hide a secret in the text."""
    if node.text:
        yield from (_problem(node.line, kind) for _, kind in _secrets(node.text))
    for child in node.children:
        yield from secrets_in_values(child)


def _secrets(text: str) -> Iterator[tuple[int, str]]:
    """The redactor gives no offsets, so they are found from the text between its markers."""
    redacted, found = Redactor(None).redact_text(text)
    position = copied_from = 0
    for marker in _MARKER.finditer(redacted) if found else ():
        kept = redacted[copied_from : marker.start()]
        position = max(text.find(kept, position), position) + len(kept)
        copied_from = marker.end()
        if not text.startswith(marker[0], position):
            yield position, marker[1]


def _problem(line: int, kind: str) -> Problem:
    return Problem(
        line,
        "",
        f"This line seems to hold a secret ({kind_label(kind)}).",
        "Take it out, and rotate it if it is real.",
    )
