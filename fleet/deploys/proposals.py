"""What a fleet would go from and to, in words, and whether that widens."""

from dataclasses import dataclass
from functools import cached_property

from fleet.bundles.models import Version, bundle_of
from fleet.deploys.models import Deploy
from fleet.states.models import Fleet, Mode
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.changes import compare
from trust.errors import Invalid


@dataclass(frozen=True)
class Line:
    text: str
    widening: bool
    # For a prompt, the unified diff of its text.
    patch: str = ""


_MODE_LINES: dict[str, Line] = {
    Mode.OBSERVE: Line("the bundle's denials are only recorded (observe mode)", True),
    Mode.ENFORCE: Line("the bundle's denials are enforced", False),
}


@dataclass(frozen=True, kw_only=True)
class Proposal:
    fleet: str
    kind: str
    base_version: Version | None
    base_mode: str
    bundle: Bundle | None
    # None for no bundle, and for content that becomes a version only once it is asked for.
    version: Version | None
    mode: str

    @cached_property
    def changes(self) -> list[Line]:
        lines = [] if self.mode == self.base_mode else [_MODE_LINES[self.mode]]
        if self.bundle:
            diff = compare(bundle_of(self.base_version), self.bundle)
            lines += [Line(change.text, change.widening, change.patch) for change in diff.changes]
        elif self.base_version:
            lines.append(Line("the fleet has no bundle, so only toggles restrict it", True))
        return lines

    @property
    def widening(self) -> bool:
        return bool(self.reopens)

    @property
    def reopens(self) -> list[str]:
        return [line.text for line in self.changes if line.widening]

    @property
    def summary(self) -> str:
        parts = [] if self.mode == self.base_mode else [_MODE_LINES[self.mode].text]
        if self.bundle and self.bundle != bundle_of(self.base_version):
            parts.append(compare(bundle_of(self.base_version), self.bundle).summary)
        return "; ".join(parts or [line.text for line in self.changes]) or "nothing changes"

    @property
    def changes_nothing(self) -> bool:
        same = self.bundle == bundle_of(self.base_version) and self.mode == self.base_mode
        return same and self.version in (None, self.base_version)


def propose(
    fleet: Fleet, kind: str, content: Version | Bundle | None, mode: str | None = None
) -> Proposal:
    mode = mode or fleet.mode
    if mode not in Mode.values:
        raise Invalid(f"A mode is {' or '.join(Mode.values)}.")
    if content is None and mode == Mode.ENFORCE:
        raise Invalid(f"Fleet {fleet.name} has no bundle to enforce; deploy one first.")
    return Proposal(
        fleet=fleet.name,
        kind=kind,
        base_version=fleet.version,
        base_mode=fleet.mode,
        bundle=content.bundle if isinstance(content, Version) else content,
        version=content if isinstance(content, Version) else None,
        mode=mode,
    )


def propose_version(fleet: Fleet, version: Version | None, mode: str | None) -> Proposal:
    """The kind follows from history, so that no path can pass a rollback off as a deploy."""
    if version is None or version == fleet.version:
        return propose(fleet, Deploy.Kind.MODE, fleet.version, mode)
    earlier = Deploy.objects.applied().filter(version=version).exclude(kind=Deploy.Kind.MODE)
    last = earlier.filter(fleet=fleet.name).first()
    # Returning to what was itself rolled back is going forward again.
    trusted = last is not None and (last.is_rollback or last.reverted_by_id is None)
    if trusted and fleet.version and version.pk < fleet.version.pk:
        kind = Deploy.Kind.ROLLBACK
    elif earlier.exclude(fleet=fleet.name).exists():
        kind = Deploy.Kind.PROMOTE
    else:
        kind = Deploy.Kind.DEPLOY
    return propose(fleet, kind, version, mode)
