"""Messages as plain text."""

from runbooks.notifications.messages import Message
from trust import keys
from trust.formats import visible


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def line(text: str) -> str:
    return " ".join(visible(text).split())


def lines(text: str) -> str:
    return "\n".join(map(visible, text.split("\n")))


def fact_lines(message: Message) -> list[str]:
    return [f"{name}: {line(value)}" for name, value in message.facts.items()]


def body_of(message: Message) -> str:
    """All but the heading and the link."""
    return "\n\n".join(filter(None, [lines(message.text), "\n".join(fact_lines(message))]))


def install_id() -> str:
    """Tells this install's alerts from those of another that uses the same receiver."""
    return keys.root_hash()[:12]
