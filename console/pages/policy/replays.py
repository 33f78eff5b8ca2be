"""A replay, with each row linked to its events."""

from dataclasses import dataclass

from console.pages.periods import Period
from console.pages.selections import Selection
from fleet.deploys.replay import Affected, Replay
from trust.actors import Actor

_SHARED = ("type", "tool", "destination", "role", "endpoint", "tenant")


@dataclass(frozen=True)
class ReplayView:
    actor: Actor
    fleet: str
    result: Replay

    @property
    def calls(self) -> Selection:
        period = Period(self.result.start, self.result.end)
        return Selection(self.actor, period).having(fleet=self.fleet, type=["tool_call", "egress"])

    @property
    def denied(self) -> list[tuple[Affected, str]]:
        return self._linked(self.result.denied)

    @property
    def allowed(self) -> list[tuple[Affected, str]]:
        return self._linked(self.result.allowed)

    def _linked(self, rows: list[Affected]) -> list[tuple[Affected, str]]:
        calls = self.calls
        return [
            (row, calls.having(**{name: getattr(row, name) for name in _SHARED}).url)
            for row in rows
        ]
