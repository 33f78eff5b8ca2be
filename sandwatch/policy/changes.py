"""What one bundle changes from another, in words, and whether that widens it."""

import difflib
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from sandwatch.plurals import counted
from sandwatch.policy import widths
from sandwatch.policy.bundle import ANY, Bundle, Prompt, Tool

MAX_IN_SUMMARY = 6

_CAPS = {
    "cpu_seconds": ("CPU cap", " s"),
    "wall_seconds": ("time cap", " s"),
    "memory_mib": ("memory cap", " MiB"),
    "disk_mib": ("disk cap", " MiB"),
    "files": ("file cap", ""),
    "processes": ("process cap", ""),
    "output_kib": ("output cap", " KiB"),
}


@dataclass(frozen=True)
class Change:
    # Such as "memory cap doubled".
    brief: str
    widening: bool
    # Such as "256 MiB to 512 MiB".
    particulars: str = ""
    # For a prompt, the unified diff of its text.
    patch: str = ""

    @property
    def text(self) -> str:
        return f"{self.brief} ({self.particulars})" if self.particulars else self.brief


@dataclass(frozen=True)
class Diff:
    # Those that widen come first.
    changes: tuple[Change, ...]

    @property
    def widening(self) -> bool:
        return any(change.widening for change in self.changes)

    @property
    def summary(self) -> str:
        briefs = [change.brief for change in self.changes]
        if len(briefs) > MAX_IN_SUMMARY:
            briefs[MAX_IN_SUMMARY - 1 :] = [f"{len(briefs) - MAX_IN_SUMMARY + 1} more changes"]
        return "; ".join(briefs) or "no changes"


def compare(old: Bundle | None, new: Bundle) -> Diff:
    """Whatever cannot be shown to narrow is widening. So is a first bundle."""
    changes = [] if old else [Change("first bundle", True)]
    old = old or Bundle(name=new.name, owner=new.owner)
    for name in sorted(old.tools.keys() | new.tools.keys()):
        changes += _tool(name, old, new)
    changes += [*_egress(old, new), *_rules(old, new), *_sandbox(old, new)]
    for name in sorted(old.prompts.keys() | new.prompts.keys()):
        changes += _prompt(name, old.prompts.get(name), new.prompts.get(name))
    return Diff(tuple(sorted(changes, key=lambda change: not change.widening)))


def _tool(name: str, old: Bundle, new: Bundle) -> Iterator[Change]:
    was, now = old.tools.get(name), new.tools.get(name)
    yield from _access(name, was, now)
    if not (widths.accesses(was) or widths.accesses(now)) and bool(was) != bool(now):
        yield Change(f"{name} {'listed for no role' if now else 'no longer listed'}", bool(now))
    if now is None:
        return
    was = was or Tool(roles={})
    for tag in sorted({*was.tags} ^ {*now.tags}):
        gone = tag in was.tags
        yield Change(f"{name} {'no longer ' if gone else ''}tagged {tag.replace('_', ' ')}", gone)
    yield from _limit(f"session budget for {name}", was.calls_per_session, now.calls_per_session)
    if was.isolation != now.isolation:
        before, after = old.isolation_of(name), new.isolation_of(name)
        verb = "changed" if before != after else "pinned" if now.isolation else "unpinned"
        particulars = after if before == after else f"{before} to {after}"
        widening = widths.isolation_widens(before, after)
        yield Change(f"isolation of {name} {verb}", widening, particulars)


def _access(name: str, was: Tool | None, now: Tool | None) -> Iterator[Change]:
    before, after = widths.accesses(was), widths.accesses(now)
    endpoints = defaultdict(list)
    for role, endpoint in sorted(before ^ after):
        # An entry may come or go under a * that says the same.
        if (role, endpoint) in after:
            verb = "keeps" if was and was.admits(role, endpoint) else "gains"
        else:
            verb = "needs no entry for" if now and now.admits(role, endpoint) else "loses"
        endpoints[role, verb].append("every endpoint" if endpoint == ANY else endpoint)
    for (role, verb), names in endpoints.items():
        whole = {(role, ANY)} == {access for access in before | after if access[0] == role}
        where = "" if whole else f" at {', '.join(names)}"
        who = "every role" if role == ANY else role
        yield Change(f"{who} {verb} {name}{where}", verb == "gains")


def _egress(old: Bundle, new: Bundle) -> Iterator[Change]:
    added = {*new.egress} - {*old.egress}
    covered = {host for host in added if any(widths.host_covers(r, host) for r in old.egress)}
    yield from _counted(added - covered, "host", "added", widening=True)
    yield from _counted(covered, "host", "kept from a wider rule", widening=False)
    yield from _counted({*old.egress} - {*new.egress}, "host", "removed", widening=False)


def _rules(old: Bundle, new: Bundle) -> Iterator[Change]:
    yield from _choice("name", old.name, new.name, widening=True)
    yield from _choice("owner", old.owner, new.owner, widening=True)
    if old.confirm_irreversible != new.confirm_irreversible:
        dropped = old.confirm_irreversible
        yield Change(f"irreversible tools need {'no ' if dropped else ''}confirmation", dropped)
    yield from _limit("session budget", old.calls_per_session, new.calls_per_session)
    was, now = old.when_stale, new.when_stale
    yield from _limit("time until stale", was.after_seconds, now.after_seconds, " s")
    widening = widths.stale_action_widens(was.then, now.then)
    yield from _choice("action when stale", was.then, now.then, widening=widening)


def _sandbox(old: Bundle, new: Bundle) -> Iterator[Change]:
    for field, (label, unit) in _CAPS.items():
        yield from _limit(label, getattr(old.resources, field), getattr(new.resources, field), unit)
    widening = widths.isolation_widens(old.isolation, new.isolation)
    yield from _choice("isolation", old.isolation, new.isolation, widening=widening)
    was, now = old.syscalls, new.syscalls
    widening = widths.profile_widens(was.profile, now.profile)
    yield from _choice("syscall profile", was.profile, now.profile, widening=widening)
    for before, after, noun, state, opens in (
        (was.allow, now.allow, "syscall", "allowed", True),
        (was.deny, now.deny, "syscall", "denied", False),
        (old.filesystem.write, new.filesystem.write, "path", "writable", True),
    ):
        yield from _counted({*after} - {*before}, noun, f"now {state}", widening=opens)
        yield from _counted({*before} - {*after}, noun, f"no longer {state}", widening=not opens)
    read, reads, written = {*old.filesystem.read}, {*new.filesystem.read}, {*old.filesystem.write}
    yield from _counted(reads - read - written, "path", "now readable", widening=True)
    yield from _counted((reads - read) & written, "path", "still readable", widening=False)
    yield from _counted(read - reads, "path", "taken off the read list", widening=False)


def _prompt(name: str, was: Prompt | None, now: Prompt | None) -> Iterator[Change]:
    if was == now:
        return
    versions = [prompt.version for prompt in (was, now) if prompt]
    particulars = "version " + " to ".join(dict.fromkeys(versions))
    if was and now and was.version == now.version:
        particulars = f"new text, but still {particulars}"
    texts = [prompt.text.split("\n") if prompt else [] for prompt in (was, now)]
    patch = "\n".join(list(difflib.unified_diff(texts[0], texts[1], lineterm=""))[2:])
    verb = "changed" if was and now else "added" if now else "removed"
    yield Change(f"prompt {name} {verb}", True, particulars, patch)


def _limit(label: str, old: int | None, new: int | None, unit: str = "") -> Iterator[Change]:
    if old == new:
        return
    if old is None or new is None:
        verb = "set" if old is None else "removed"
    elif new > old:
        verb = "doubled" if new == old * 2 else "raised"
    else:
        verb = "halved" if old == new * 2 else "lowered"
    values = " to ".join("none" if value is None else f"{value:,}{unit}" for value in (old, new))
    yield Change(f"{label} {verb}", widths.limit_widens(old, new), values)


def _choice(label: str, old: str, new: str, *, widening: bool) -> Iterator[Change]:
    if old != new:
        yield Change(f"{label} changed", widening, f"{old} to {new}")


def _counted(items: Collection[str], noun: str, verb: str, *, widening: bool) -> Iterator[Change]:
    if items:
        yield Change(f"{counted(len(items), noun)} {verb}", widening, ", ".join(sorted(items)))
