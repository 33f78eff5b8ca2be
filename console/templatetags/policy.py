"""Reading policy's records in templates."""

from django import template

from console.pages.policy.emergencies import EMERGENCY_MINUTES
from fleet.grants.models import Grant, GrantStatus
from fleet.toggles.hook import hook_problem

register = template.Library()
register.simple_tag(hook_problem)

_PATCH_TONES = {"+": "good", "-": "danger"}


@register.filter
def patch_lines(patch: str) -> list[tuple[str, str]]:
    """Each line of a unified diff, with its tone."""
    return [(line, _PATCH_TONES.get(line[:1], "")) for line in patch.splitlines()]


@register.filter
def grant_state(grant: Grant) -> str:
    """Once it has ended, what matters is its review."""
    if grant.status == GrantStatus.ACTIVE:
        return "granted"
    if grant.exception:
        return grant.exception.outcome or "unreviewed"
    return grant.status


@register.simple_tag
def emergency_minutes() -> int:
    return EMERGENCY_MINUTES
