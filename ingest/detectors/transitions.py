"""Which tool usually follows which. A step counts once a session, as sessions repeat."""

from dataclasses import dataclass, field

from ingest.detectors.wording import short

# At first every step is rare, so these sessions are only learnt from.
_FIRST_SESSIONS = 20
_RARE_SHARE = 0.01
_ODD_SHARE = 0.05
_MOST_STEPS = 2000


def step_between(first: str, then: str) -> str:
    return f"{short(first)} → {short(then)}"


@dataclass
class Transitions:
    sessions: int = 0
    # By step: the sessions that took it.
    takers: dict[str, int] = field(default_factory=dict)
    # By a number of rare steps: the sessions that came to so many.
    strays: dict[int, int] = field(default_factory=dict)

    def count(self, step: str) -> bool:
        """Note a session's first taking of the step, and say whether the step was rare."""
        takers = self.takers.get(step, 0)
        if takers or len(self.takers) < _MOST_STEPS:
            self.takers[step] = takers + 1
        return takers <= _RARE_SHARE * self.sessions

    def take(self, step: str, rare_before: int) -> bool:
        """As `count`, for a session that has taken so many rare steps."""
        is_rare = self.count(step) and self.sessions > _FIRST_SESSIONS
        if is_rare:
            self.strays[rare_before + 1] = self.strays.get(rare_before + 1, 0) + 1
        return is_rare

    def is_odd(self, rare_steps: int) -> bool:
        """Many ordinary sessions take a rare step, so it is whole sessions that are compared."""
        counted = self.sessions - _FIRST_SESSIONS
        return rare_steps > 0 and self.strays.get(rare_steps, 0) <= _ODD_SHARE * counted
