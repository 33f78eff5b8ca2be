from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from trust.errors import Conflict


@dataclass(frozen=True)
class Finding:
    check: str
    result: Literal["ok", "warning", "failed", "skipped"]
    text: str
    remedy: str = ""


def guarded(check: str, look: Callable[[], Iterable[Finding]], remedy: str) -> Iterator[Finding]:
    """Whatever is broken, the other checks still run."""
    try:
        yield from look()
    except Conflict as error:  # Which names its own remedy.
        cause, _, own = str(error).partition(". ")
        yield Finding(check, "failed", f"{cause.rstrip('.')}.", own or remedy)
    except Exception as error:
        cause = (str(error).strip() or type(error).__name__).splitlines()[0]
        yield Finding(check, "failed", " ".join(cause.split()), remedy)
