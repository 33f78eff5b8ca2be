"""A fleet's prompts, and the texts to which each can go back."""

from dataclasses import dataclass

from fleet.bundles.models import Version
from fleet.bundles.queries import list_versions
from fleet.deploys.plans import last_prompt_change
from fleet.states.models import Fleet
from sandwatch.policy.bundle import Prompt
from trust.actors import Actor

_VERSIONS_SEARCHED = 50


@dataclass(frozen=True)
class Earlier:
    prompt: Prompt
    version: Version
    # It is the text from before the last change, to which one responder may return.
    solo: bool


@dataclass(frozen=True)
class PromptHistory:
    name: str
    current: Prompt
    # Newest first.
    earlier: list[Earlier]


def prompts_of(actor: Actor, fleet: Fleet) -> list[PromptHistory]:
    if fleet.version is None:
        return []
    older = list_versions(actor, name=fleet.version.name).filter(number__lt=fleet.version.number)
    versions = list(older[:_VERSIONS_SEARCHED])
    return [
        PromptHistory(name, prompt, _earlier(fleet.name, name, prompt, versions))
        for name, prompt in fleet.version.bundle.prompts.items()
    ]


def _earlier(fleet: str, name: str, current: Prompt, versions: list[Version]) -> list[Earlier]:
    last = last_prompt_change(fleet, name)
    before = last.base_version if last and not last.is_rollback else None
    found: dict[Prompt, Earlier] = {}
    for version in [before, *versions] if before else versions:
        if (prompt := version.bundle.prompts.get(name)) and prompt != current:
            found.setdefault(prompt, Earlier(prompt, version, solo=version == before))
    return list(found.values())
