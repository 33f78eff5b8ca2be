"""Which tool usually follows which. A step counts once a session, as sessions repeat."""

from dataclasses import dataclass, field

from ingest.detectors.wording import short

_MIN_SESSIONS = 100
_RARE_SHARE = 0.01
_MOST_STEPS = 2000


def step_between(first: str, then: str) -> str:
    return f"{short(first)} → {short(then)}"


@dataclass
class Transitions:
    sessions: int = 0
    # By step: the sessions that took it.
    takers: dict[str, int] = field(default_factory=dict)

    def add(self, step: str) -> None:
        if step in self.takers or len(self.takers) < _MOST_STEPS:
            self.takers[step] = self.takers.get(step, 0) + 1

    def is_rare(self, step: str) -> bool:
        enough = self.sessions >= _MIN_SESSIONS
        return enough and self.takers.get(step, 0) <= _RARE_SHARE * self.sessions
