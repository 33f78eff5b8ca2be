"""Bundles that undo part of the past and leave the rest."""

import operator
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from msgspec.structs import replace

from sandwatch.policy import widths
from sandwatch.policy.bundle import Bundle, Resources, Tool

Value = TypeVar("Value")


def with_prompt(current: Bundle, name: str, source: Bundle) -> Bundle:
    """`current` with one prompt as `source` has it: gone, if `source` has none of that name."""
    prompts = {key: prompt for key, prompt in current.prompts.items() if key != name}
    if name in source.prompts:
        prompts[name] = source.prompts[name]
    return replace(current, prompts=prompts)


def take_back(before: Bundle, after: Bundle, current: Bundle) -> Bundle:
    """`current` without what the step from `before` to `after` widened. Never wider than `current`.

    What a later step widened further stays. So do prompts, name and owner: no change of those
    narrows.
    """
    history = _History(before, after, current)
    stale, syscalls = history["when_stale"], history["syscalls"]
    caps = {
        name: history["resources"][name].setting(widths.limit_widens)
        for name in Resources.__struct_fields__
    }
    result = replace(
        current,
        confirm_irreversible=history["confirm_irreversible"].setting(widths.safeguard_widens),
        calls_per_session=history["calls_per_session"].setting(widths.limit_widens),
        egress=history["egress"].permissions(widths.host_covers),
        isolation=history["isolation"].setting(widths.isolation_widens),
        filesystem=replace(current.filesystem, **_paths(history["filesystem"])),
        syscalls=replace(
            current.syscalls,
            profile=syscalls["profile"].setting(widths.profile_widens),
            allow=syscalls["allow"].permissions(operator.eq),
            deny=syscalls["deny"].safeguards(),
        ),
        resources=Resources(**caps),
        when_stale=replace(
            current.when_stale,
            after_seconds=stale["after_seconds"].setting(widths.limit_widens),
            then=stale["then"].setting(widths.stale_action_widens),
        ),
    )
    tools = {name: _tool(name, history, result) for name in current.tools}
    return replace(result, tools={name: tool for name, tool in tools.items() if tool})


@dataclass(frozen=True)
class _History(Generic[Value]):
    before: Value
    after: Value
    current: Value

    def __getitem__(self, field: str) -> "_History[Any]":
        return self.of(operator.attrgetter(field))

    def of(self, read: Callable[[Value], Any]) -> "_History[Any]":
        return _History(read(self.before), read(self.after), read(self.current))

    def setting(self, widens: Callable[[Value, Value], bool]) -> Value:
        superseded = widens(self.after, self.current) or widens(self.current, self.before)
        return self.before if widens(self.before, self.after) and not superseded else self.current

    def permissions(
        self: "_History[Collection[Any]]", covers: Callable[[Any, Any], bool]
    ) -> tuple[Any, ...]:
        def within(rules: Iterable[Any], rule: Any) -> bool:
            return any(covers(outer, rule) for outer in rules)

        def is_new(rule: Any) -> bool:
            return rule not in self.before and not within(self.before, rule)

        # A later step may have kept a part of what was opened, which takes no approval.
        opened = list(filter(is_new, self.after))
        closed = {rule for rule in self.current if is_new(rule) and within(opened, rule)}
        # A wider rule may have taken the place of narrower ones.
        restored = {r for r in self.before if r not in self.after and within(closed, r)}
        return tuple(sorted({*self.current} - closed | restored))

    def safeguards(self: "_History[Collection[Any]]") -> tuple[Any, ...]:
        return tuple(sorted({*self.current} | {*self.before} - {*self.after}))


def _paths(filesystem: _History[Any]) -> dict[str, tuple[str, ...]]:
    """Writing takes in reading, so a path that was made writable goes back to being readable."""
    modes = ("read", "write")
    rules = filesystem.of(lambda paths: [(p, mode) for mode in modes for p in getattr(paths, mode)])
    kept = rules.permissions(lambda outer, inner: outer in (inner, (inner[0], "write")))
    return {mode: tuple(path for path, given in kept if given == mode) for mode in modes}


def _tool(name: str, bundles: _History[Bundle], result: Bundle) -> Tool | None:
    tools = bundles.of(lambda bundle: bundle.tools.get(name))
    roles: dict[str, tuple[str, ...]] = {}
    for role, endpoint in tools.of(widths.accesses).permissions(widths.access_covers):
        roles[role] = (*roles.get(role, ()), endpoint)
    tool: Tool = replace(tools.current, roles=roles)
    if tools.after is None:
        return tool
    if tools.before is None:
        return tool if roles else None
    tool = replace(
        tool,
        tags=tools["tags"].safeguards(),
        calls_per_session=tools["calls_per_session"].setting(widths.limit_widens),
    )
    isolations = bundles.of(lambda bundle: bundle.isolation_of(name))
    isolation = isolations.setting(widths.isolation_widens)
    if isolation == isolations.current:
        return tool
    inherits = tools.before.isolation is None and isolation == result.isolation
    return replace(tool, isolation=None if inherits else isolation)
