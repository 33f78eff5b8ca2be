"""Reading a rollout in templates."""

from django import template

from fleet.runners.queries import RunnerSummary
from fleet.toggles.kinds import KINDS
from fleet.toggles.progress import Progress, Rollout

register = template.Library()

_ORDER = ("failed", "pending", "confirmed")
_ROTATIONS = {"revoked": "rotated", "cancelled": "lifted"}


@register.filter
def standing(rollout: Rollout) -> str:
    """A toggle is shown as in force only once every runner has said so."""
    if rollout.rotation:
        return _ROTATIONS.get(rollout.rotation.status, rollout.rotation.status)
    if rollout.lifted:
        return "lifted"
    if rollout.complete:
        return "set"
    if rollout.failed:
        return "partial" if rollout.confirmed else "failed"
    return "pending"


@register.filter
def answer(runner: Progress) -> str:
    """Its state, with two of the ways to fail told apart."""
    if runner.not_enforcing:
        return "not-enforcing"
    return "unsupported" if runner.unsupported else runner.state


@register.filter
def cannot_enforce(runner: RunnerSummary) -> list[str]:
    """The kinds of toggle that would not bind it, in words."""
    lacking = [spec for kind, spec in KINDS.items() if kind not in runner.enforces]
    return [spec.label.lower() for spec in lacking if spec.reaches_runners and runner.leases]


@register.filter
def behind(rollout: Rollout) -> list[str]:
    """The names of the runners that have not confirmed."""
    return [runner.name for runner in rollout.runners if runner.state != "confirmed"]


@register.filter
def worst_first(runners: list[Progress]) -> list[Progress]:
    return sorted(runners, key=lambda runner: _ORDER.index(runner.state))
