"""What a runbook is, once it has been read."""

import hashlib
import re
from collections.abc import Mapping
from typing import Literal

import msgspec

from ingest.detectors.sightings import TRAITS

# What an alert may know, and a runbook may ask for as `$name`.
VALUES = (*TRAITS, "domain", "fleet", "fingerprint", "grant")
# Capitals are left to the shell, and `$$` is a dollar sign.
PLACEHOLDER = re.compile(r"\$(\$|[a-z][a-z_]*[a-z])")
CAUSES = ("deploy", "version", "toggle")
# As a check's query: the events that the alert itself is about.
OWN_EVENTS = "alert"

Terms = Mapping[str, tuple[str, ...]]


class Step(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    # From its title.
    id: str
    title: str
    kind: Literal["check", "action", "task"]
    # Markdown.
    text: str = ""
    # A check's filter, or a toggle's `kind` and terms. Empty for a check of the alert's own events.
    terms: Terms = {}
    # How long before the alert a check's events begin.
    hours_before: int = 0


class Runbook(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    name: str
    title: str
    summary: str = ""
    # It is offered on alerts that have any of these.
    signals: tuple[str, ...] = ()
    detectors: tuple[str, ...] = ()
    causes: tuple[str, ...] = ()
    steps: tuple[Step, ...]

    @property
    def version(self) -> str:
        """Of what it says, so that nobody can forget to raise it and comments do not change it."""
        return hashlib.sha256(msgspec.json.encode(self, order="sorted")).hexdigest()[:12]


def placeholders(text: str) -> list[str]:
    return [name for name in PLACEHOLDER.findall(text) if name != "$"]
