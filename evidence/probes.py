"""What an event of type `probe` says. docs/controls.md lists its fields for those who send them."""

from dataclasses import dataclass
from datetime import datetime

from sandwatch.events import StoredEvent
from sandwatch.probes import ProbeResult


@dataclass(frozen=True)
class Probe:
    name: str
    result: str
    # Concluded from the sandbox's set-up, with no real attempt.
    inferred: bool
    fleet: str
    runner: str
    time: datetime

    @classmethod
    def of(cls, event: StoredEvent) -> "Probe":
        said = ProbeResult.of(event)
        return cls(
            name=said.name,
            result=said.result,
            inferred=said.inferred,
            fleet=event.fleet,
            runner=event.runner,
            time=event.time,
        )
