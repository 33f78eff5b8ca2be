"""What an event of type `probe` says. docs/controls.md lists its fields for those who send them."""

from dataclasses import dataclass
from datetime import datetime

from sandwatch.events import StoredEvent

PASS, FAIL, INCONCLUSIVE = RESULTS = ("pass", "fail", "inconclusive")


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
        """A result that cannot be read is inconclusive, never a pass."""
        name, result = event.attributes.get("name"), event.attributes.get("result")
        return cls(
            name=name[:80] if isinstance(name, str) else "",
            result=str(result) if result in RESULTS else INCONCLUSIVE,
            inferred=event.attributes.get("inferred") is True,
            fleet=event.fleet,
            runner=event.runner,
            time=event.time,
        )
