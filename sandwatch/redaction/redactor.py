"""The redactor."""

import hmac
import re
from collections.abc import Sequence
from typing import Any, Literal

from msgspec.structs import replace

from sandwatch.events import MAX_TEXT_BYTES, REDACTION_FAILED, Event, Redaction

_SECRET = re.compile(
    r"(?P<github_token>gh[pousr]_\w{36,})|(?P<aws_access_key_id>A[KS]IA[A-Z0-9]{16})"
    r"|(?P<sandwatch_token>sw[ursl]_[A-Za-z0-9]{40}(?:_[0-9a-f]{64})?)"
    r"|(?i:password)=(?P<password>[^\s\[]\S*)"
)


class PluginError(Exception):
    """An operator's plugin cannot be used."""


def kind_label(kind: str) -> str:
    return kind.replace("_", " ").capitalize()


def rotation_advice(kind: str) -> str | None:
    return None if kind == REDACTION_FAILED else "Issue a new one, then revoke this one."


class Redactor:
    def __init__(
        self,
        key: bytes | None,
        *,
        personal_data: bool = False,
        card_numbers: bool = True,
        plugins: Sequence[str] = (),
    ) -> None:
        self._key = key

    def fingerprint(self, secret: str) -> str:
        return hmac.digest(self._key, secret.encode(), "sha256").hex()[:16] if self._key else ""

    def redact_text(self, text: str) -> tuple[str, list[Redaction]]:
        found = []

        def mark(match: re.Match[str]) -> str:
            kind = str(match.lastgroup)
            found.append(Redaction(kind=kind, fingerprint=self.fingerprint(match[kind])))
            label = f"{kind}:{found[-1].fingerprint}".rstrip(":")
            return f"{text[match.start() : match.start(kind)]}[redacted:{label}]"

        return _SECRET.sub(mark, text), found

    def redact_json(self, value: Any) -> tuple[Any, list[Redaction]]:
        found: list[Redaction] = []

        def walk(node: Any) -> Any:
            if isinstance(node, dict):
                return {walk(k): walk(v) for k, v in node.items()}
            if isinstance(node, list):
                return [walk(item) for item in node]
            if isinstance(node, str):
                node, more = self.redact_text(node)
                found.extend(more)
            return node

        return walk(value), found

    def redact_event(
        self, event: Event, *, by: Literal["runner", "server"], max_text_bytes: int = MAX_TEXT_BYTES
    ) -> None:
        for name in Event.__struct_fields__:
            if name != "redactions":
                value, found = self.redact_json(getattr(event, name))
                if name == "excerpt":
                    value = value.encode()[:max_text_bytes].decode(errors="ignore")
                setattr(event, name, value)
                event.redactions += [replace(r, field=name, by=by) for r in found]
