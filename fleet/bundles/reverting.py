"""Taking back all that counts as widening in a change, which takes in its prompts."""

from sandwatch.policy.bundle import Bundle
from sandwatch.policy.reverting import take_back, with_prompt


def take_back_with_prompts(before: Bundle, after: Bundle, current: Bundle) -> Bundle:
    """A prompt that has been changed again since stays as it is."""
    bundle = take_back(before, after, current)
    for name in {*before.prompts, *after.prompts}:
        if bundle.prompts.get(name) == after.prompts.get(name):
            bundle = with_prompt(bundle, name, before)
    return bundle
