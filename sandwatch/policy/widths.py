"""For each kind of setting, whether a change of it may let more through."""

from sandwatch.policy.bundle import ANY, Isolation, Tool
from sandwatch.policy.hosts import parse_rule

# A role, and an endpoint at which it may call.
Access = tuple[str, str]

# Narrowest first.
_PROFILES = ("strict", "standard", "unconfined")
_STALE_ACTIONS = ("deny_all", "deny_risky", "keep")


def limit_widens(old: int | None, new: int | None) -> bool:
    return old is not None and (new is None or new > old)


def safeguard_widens(old: bool, new: bool) -> bool:
    return old and not new


def profile_widens(old: str, new: str) -> bool:
    return _PROFILES.index(new) > _PROFILES.index(old)


def stale_action_widens(old: str, new: str) -> bool:
    return _STALE_ACTIONS.index(new) > _STALE_ACTIONS.index(old)


def isolation_widens(old: Isolation, new: Isolation) -> bool:
    """WebAssembly is neither stronger nor weaker than the others, so there is doubt."""
    return old not in (new, "none") and (old, new) != ("namespaces", "vm")


def accesses(tool: Tool | None) -> set[Access]:
    roles = tool.roles if tool else {}
    return {(role, endpoint) for role, endpoints in roles.items() for endpoint in endpoints}


def access_covers(outer: Access, inner: Access) -> bool:
    return outer[0] in (ANY, inner[0]) and outer[1] in (ANY, inner[1])


def host_covers(outer: str, inner: str) -> bool:
    return parse_rule(outer).covers(parse_rule(inner))
