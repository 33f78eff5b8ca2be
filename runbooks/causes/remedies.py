"""The toggles that would cover a finding, the narrowest first."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from fleet.toggles.drafts import draft_toggle
from fleet.toggles.kinds import Kind
from runbooks.alerts.models import FindingRecord
from trust.errors import Invalid

# By trait: the kind of toggle that is aimed at it, and the term that holds it.
_KINDS = {
    "session": (Kind.INVALIDATE_SESSIONS, "session"),
    "user": (Kind.INVALIDATE_SESSIONS, "user"),
    "domain": (Kind.BLOCK_DESTINATION, "target"),
    "tool": (Kind.DISABLE_TOOL, "target"),
    "runner": (Kind.QUARANTINE_RUNNER, "runner"),
}
# Trouble in a session ends with the session. Otherwise what can be lifted again comes first.
_SESSION_FIRST = ("session", "user", "domain", "tool")
_TOOL_FIRST = ("tool", "domain", "session", "user")
_DOMAIN_FIRST = ("domain", "session", "user", "tool")
_ORDER = {
    "egress": _DOMAIN_FIRST,
    "tool_sequence": _SESSION_FIRST,
    "cross_tenant": _SESSION_FIRST,
    "injection_repeat": _SESSION_FIRST,
    "sensitive_retrieval": _SESSION_FIRST,
    "unexpected_tool": _SESSION_FIRST,
    "boundary_probe": ("runner",),
    "runner_health": (),
}


def toggles_for(finding: FindingRecord) -> list[dict[str, Any]]:
    """Each is held to the finding's fleet and, if only one is at fault, to that tenant."""
    traits = finding.traits
    is_egress = finding.series.get("type") in ("egress", ["egress"])
    scope = {"fleet": finding.fleet, "tenant": finding.tenant or traits.get("tenant", "")}
    toggles = []
    for name in _ORDER.get(finding.signal, _DOMAIN_FIRST if is_egress else _TOOL_FIRST):
        if name in traits:
            kind, term = _KINDS[name]
            # A trait is the sandbox's text, and may be one that no toggle can hold.
            with suppress(Invalid):
                terms: dict[str, Any] = {term: traits[name], **scope}
                draft = draft_toggle(kind, **terms)
                toggles.append({"kind": kind.value, **terms, term: getattr(draft, term)})
    return toggles


def aim_of(toggle: Mapping[str, Any]) -> str:
    aims = (toggle.get(term) for term in ("target", "session", "user", "runner"))
    return str(next(filter(None, aims), ""))
