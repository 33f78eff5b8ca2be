"""Taking back all that counts as widening in a change, which takes in its prompts."""

from sandwatch.policy.bundle import Bundle
from sandwatch.policy.reverting import take_back, with_prompt
from sandwatch.policy.widths import isolation_widens


def take_back_with_prompts(before: Bundle, after: Bundle, current: Bundle) -> Bundle:
    """A prompt that has been changed again since stays as it is."""
    bundle = take_back(before, after, current)
    for name in {*before.prompts, *after.prompts}:
        if bundle.prompts.get(name) == after.prompts.get(name):
            bundle = with_prompt(bundle, name, before)
    return bundle


def widening_remains(before: Bundle | None, after: Bundle, current: Bundle) -> bool:
    """Whether `current` has any of what the step widened: whole, in part, or widened further."""
    if before is None:
        # A first bundle is widening as a whole.
        return True
    steps = (before, after, current)
    tools = before.tools.keys() & after.tools.keys() & current.tools.keys()
    isolations = [[each.isolation for each in steps]]
    isolations += [[each.isolation_of(tool) for each in steps] for tool in tools]
    return (
        take_back_with_prompts(before, after, current) != current
        or take_back(before, current, after) != after
        # Isolations have no full order, so taking back can leave one that is still in doubt.
        or any(isolation_widens(a, b) and isolation_widens(a, c) for a, b, c in isolations)
        or before.name != after.name == current.name
        or before.owner != after.owner == current.owner
    )
