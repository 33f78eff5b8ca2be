"""What a source is: a function from a body to one outcome for each record in it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, ParamSpec

from sandwatch.events import Event

Params = ParamSpec("Params")
Signal = Literal["logs", "traces"]


class BadRecord(Exception):
    """Says why a record is rejected, in words that quote nothing of it."""


class Parsed(NamedTuple):
    event: Event
    # The same whenever the record is resent. A missing id is made from it.
    raw: bytes


# None stands for a record that carries nothing for us.
Outcome = Parsed | BadRecord | None


@dataclass(frozen=True)
class Hints:
    """What is known beside the body. A file has no content type and no route."""

    content_type: str = ""
    otlp_signal: Signal | None = None
    opa_deny_rules: Sequence[str] = ()


# Raises `Invalid` only if the body as a whole cannot be taken apart.
Source = Callable[[bytes, Hints], Iterator[Outcome]]


def attempt(
    read: Callable[Params, Parsed | None], /, *args: Params.args, **kwargs: Params.kwargs
) -> Outcome:
    """Read one record, so that nothing in it can stop the rest."""
    try:
        return read(*args, **kwargs)
    except BadRecord as error:
        return error
    except Exception:
        # The exception's own message may quote the record.
        return BadRecord("The record does not have the structure of this source's records.")
