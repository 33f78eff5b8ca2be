from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any


def _option(default: float, meaning: str) -> Any:
    return field(default=default, metadata={"help": f"{meaning} (default {default})"})


@dataclass(frozen=True)
class Plan:
    """The size of a run. The defaults are those of the published figures."""

    seed: int = _option(1, "of the events")
    seconds: float = _option(6.0, "of load in one round")
    rounds: int = _option(3, "in which the sides take turns")
    runners: int = _option(200, "that confirm a click")
    events: int = _option(10_000_000, "in the large store; the small one has a tenth")
    soak_minutes: float = _option(20.0, "memory is compared with that after a tenth of it")
    # Peers to leave out.
    without: Sequence[str] = ()
