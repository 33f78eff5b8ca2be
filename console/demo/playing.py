"""Plays one incident against whatever answers its calls, until a remedy shows in the answers."""

from collections.abc import Callable
from datetime import datetime, timedelta
from random import Random
from typing import Literal

from console.demo.calls import Call
from console.demo.incidents import Incident
from sandwatch.policy.decision import Verdict

Phase = Literal["running", "ending", "remedied"]

# After a pause of the process, no more than this is made up for.
LONGEST_LAG = timedelta(seconds=10)


class Play:
    def __init__(self, incident: Incident, start: datetime, random: Random) -> None:
        self.phase: Phase = "running"
        self._incident, self._script = incident, incident.script(random)
        self._due = self._harmed_at = start

    def advance(self, now: datetime, run: Callable[[datetime, Call], Verdict]) -> None:
        """Make the calls that have fallen due."""
        incident = self._incident
        self._due = max(self._due, now - LONGEST_LAG)
        while self._due <= now and self.phase != "remedied":
            if incident.is_remedied(run(self._due, next(self._script))):
                is_over = (self._due - self._harmed_at).total_seconds() >= incident.winds_down
                self.phase = "remedied" if is_over else "ending"
            else:
                self.phase, self._harmed_at = "running", self._due
            self._due += timedelta(seconds=incident.seconds_between_calls)
