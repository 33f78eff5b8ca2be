"""What a fleet would go from and to, in words, and whether that widens."""

from dataclasses import dataclass
from functools import cached_property

from fleet.bundles.models import Version, bundle_of
from fleet.deploys.models import Deploy
from fleet.grants.models import Grant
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
    # Those that a waiting or active grant names in this fleet.
    granted_tools: frozenset[str]

    @cached_property
    def changes(self) -> list[Line]:
        lines = [] if self.mode == self.base_mode else [_MODE_LINES[self.mode]]
        if self.bundle:
            diff = compare(bundle_of(self.base_version), self.bundle)
            lines += [Line(change.text, change.widening, change.patch) for change in diff.changes]
        return lines + self._lost_safeguards

    @property
    def _lost_safeguards(self) -> list[Line]:
        """Widenings that no comparison of two bundles shows."""
        if self.base_version is None:
            return []
        if self.bundle is None:
            return [Line("the fleet has no bundle, so only toggles restrict it", True)]
        removed = self.base_version.bundle.tools.keys() - self.bundle.tools.keys()
        loss = "stays open to a break-glass grant, with no confirmation, budget or isolation"
        granted = sorted(removed & self.granted_tools)
        return [Line(f"{tool} {loss} of its own", True) for tool in granted]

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
        return "; ".join(parts + [line.text for line in self._lost_safeguards]) or "nothing changes"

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
        granted_tools=_granted_tools(fleet),
    )


def _granted_tools(fleet: Fleet) -> frozenset[str]:
    grants = Grant.objects.filter(fleet__in=("", fleet.name), swept=False)
    return frozenset(tool for grant in grants if grant.live for tool in grant.tools)


def propose_version(fleet: Fleet, version: Version | None, mode: str | None) -> Proposal:
    """The kind follows from history, so that no path can pass a rollback off as a deploy."""
    if version is None or version == fleet.version:
        return propose(fleet, Deploy.Kind.MODE, fleet.version, mode)
    earlier = Deploy.objects.applied().filter(version=version).exclude(kind=Deploy.Kind.MODE)
    if fleet.version and _goes_back(
        fleet.version, version, earlier.filter(fleet=fleet.name).first()
    ):
        kind = Deploy.Kind.ROLLBACK
    elif earlier.exclude(fleet=fleet.name).exists():
        kind = Deploy.Kind.PROMOTE
    else:
        kind = Deploy.Kind.DEPLOY
    return propose(fleet, kind, version, mode)


def _goes_back(current: Version, version: Version, last: Deploy | None) -> bool:
    """`last` is the deploy that last brought `version` to the fleet."""
    if last and not last.is_rollback and last.reverted_by and last.reverted_by.version == current:
        # Returning to what has just been rolled back is going forward again.
        return False
    return version.pk < current.pk and (version.name == current.name or last is not None)
