"""The parts of a bundle that a runner may say it enforces, and which of them a deploy changes."""

from sandwatch.policy.bundle import Bundle

# Applied by the decision function, and so only in enforce mode.
DECIDED_PARTS = ("tools", "calls_per_session", "egress", "when_stale")
# Applied by whatever runs the sandbox.
SANDBOX_PARTS = ("isolation", "filesystem", "syscalls", "resources")
CLIENT_PARTS = (*DECIDED_PARTS, "prompts")
PARTS = (*CLIENT_PARTS, *SANDBOX_PARTS)

_DEFAULTS = Bundle(name="defaults", owner="nobody")


def changed_parts(old: Bundle | None, new: Bundle | None, *, mode_changed: bool) -> list[str]:
    """No bundle counts as the defaults. A change of mode turns the decided parts on or off."""
    old, new = old or _DEFAULTS, new or _DEFAULTS
    changed = _differing(old, new)
    if mode_changed:
        changed |= _differing(_DEFAULTS, new) & {*DECIDED_PARTS}
    return [part for part in PARTS if part in changed]


def _differing(old: Bundle, new: Bundle) -> set[str]:
    differing = {part for part in PARTS if _setting(old, part) != _setting(new, part)}
    # A tool's own budget and isolation belong to those parts, but only while the tool is listed.
    for name, tool in new.tools.items():
        was = old.tools.get(name)
        if tool.calls_per_session != (was.calls_per_session if was else None):
            differing.add("calls_per_session")
        if old.isolation_of(name) != new.isolation_of(name):
            differing.add("isolation")
    return differing


def _setting(bundle: Bundle, part: str) -> object:
    if part == "tools":
        access = {name: (tool.roles, tool.tags) for name, tool in bundle.tools.items()}
        return access, bundle.confirm_irreversible
    return getattr(bundle, part)
