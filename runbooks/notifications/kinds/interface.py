"""What a kind of channel provides."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from runbooks.notifications.messages import TOPICS, Message
from trust.http.outbound import Door

Config = Mapping[str, str]


@dataclass(eq=False)
class Undelivered(Exception):
    # Shown to admins, so it holds no secret.
    cause: str
    retry: bool = True
    # Unless None, all of the channel's messages wait with this one, and for at least so long.
    slow_down: timedelta | None = None
    gone: bool = False


@dataclass(frozen=True)
class Option:
    name: str
    label: str
    hint: str
    default: str = ""
    secret: bool = True


@dataclass(frozen=True, kw_only=True)
class Kind:
    name: str
    label: str
    icon: str
    summary: str
    options: tuple[Option, ...]
    # Raises Invalid, or returns the host that will be called.
    check: Callable[[Config], str]
    # Raises Undelivered or CallFailed.
    send: Callable[[Door, Config, Message], Awaitable[None]]
    # Why this server cannot send to such a channel; empty if it can.
    why_unavailable: Callable[[], str] = lambda: ""
    # Its config gets a `secret` to sign with.
    signs: bool = False
    topics: tuple[str, ...] = tuple(TOPICS)
    # The only types of message that it takes besides those that call; None for all.
    follows: tuple[str, ...] | None = None
    # The least time between two messages.
    spacing: timedelta | None = None
    # The receiver forgets an alert that is not sent again.
    repeat_every: timedelta | None = None

    def takes(self, message: Message) -> bool:
        return message.calls or self.follows is None or message.type in self.follows
