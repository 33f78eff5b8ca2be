"""All that people and machines did about an alert, in one order."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from fleet.toggles.progress import Rollout
from runbooks.alerts.responses import Responses
from sandwatch.plurals import counted
from trust.actors import SYSTEM


@dataclass(frozen=True)
class Happening:
    time: datetime
    actor: str
    # A timeline entry's, or `set`, `lifted`, `applied`, `confirmed` or `failed`.
    kind: str
    text: str


def timeline_of(responses: Responses) -> list[Happening]:
    entries = responses.alert.timeline.all()
    timeline = [Happening(entry.time, entry.actor, entry.kind, entry.text) for entry in entries]
    for toggle, rollout in responses.toggles:
        timeline.append(Happening(toggle.created_at, toggle.created_by, "set", str(toggle)))
        if toggle.lifted_at:
            timeline.append(Happening(toggle.lifted_at, toggle.lifted_by, "lifted", str(toggle)))
        timeline += _answers(rollout, f"The lift of “{toggle}”" if toggle.lifted else str(toggle))
    for deploy in responses.deploys:
        text = f"{deploy.version or 'No bundle'}: {deploy.summary}"
        time = deploy.applied_at or deploy.requested_at
        kind = "rolled_back" if deploy.is_rollback else "applied"
        timeline.append(Happening(time, deploy.requested_by, kind, text))
    if responses.rollback:
        timeline += _answers(responses.rollback[1], "The rollback")
    return sorted(timeline, key=lambda happening: happening.time)


def _answers(rollout: Rollout, what: str) -> Iterator[Happening]:
    """One line for all the runners that answered alike, at the time of the last."""
    for state in ("confirmed", "failed"):
        answered = [runner for runner in rollout.runners if runner.state == state]
        if times := [runner.when for runner in answered if runner.when]:
            who = f"{len(answered):,} of {counted(rollout.total, 'runner')}"
            yield Happening(max(times), SYSTEM.label, state, f"{what}, on {who}")
