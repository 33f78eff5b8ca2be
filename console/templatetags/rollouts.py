"""Reading a rollout in templates."""

from django import template

from fleet.toggles.progress import Progress, Rollout

register = template.Library()

_ORDER = ("failed", "pending", "confirmed")


@register.filter
def standing(rollout: Rollout) -> str:
    """A toggle is shown as in force only once every runner has said so."""
    if rollout.lifted:
        return "lifted"
    if rollout.complete:
        return "set"
    if rollout.failed:
        return "partial" if rollout.confirmed else "failed"
    return "pending"


@register.filter
def behind(rollout: Rollout) -> list[str]:
    """The names of the runners that have not confirmed."""
    return [runner.name for runner in rollout.runners if runner.state != "confirmed"]


@register.filter
def worst_first(runners: list[Progress]) -> list[Progress]:
    return sorted(runners, key=lambda runner: _ORDER.index(runner.state))
