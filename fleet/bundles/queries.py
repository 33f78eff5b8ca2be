"""Versions, and who wrote what is in them."""

import re

from django.db.models import QuerySet

from fleet.bundles.models import Version, bundle_of
from fleet.bundles.reverting import take_back_with_prompts
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.changes import Change, Diff, compare
from trust.actors import Actor, Right
from trust.errors import NotFound

_LABEL = re.compile(r"(?P<name>[\w.+-]{1,128})(@(?P<number>[0-9]{1,9}))?")


def list_versions(actor: Actor, *, name: str = "") -> QuerySet[Version]:
    """Newest first: the changelog of one bundle, or of all."""
    actor.require(Right.VIEW)
    versions = Version.objects.order_by("-id")
    return versions.filter(name=name) if name else versions


def get_version(actor: Actor, label: str) -> Version:
    """`label` is such as `default@7`, or a bundle's name alone for its newest version."""
    versions = list_versions(actor)
    if not (parts := _LABEL.fullmatch(label)):
        raise NotFound("A version is named like default@7.")
    if parts["number"]:
        versions = versions.filter(number=parts["number"])
    if version := versions.filter(name=parts["name"]).first():
        return version
    raise NotFound(f"There is no version {label}.")


def newest_version(name: str) -> Version | None:
    return Version.objects.filter(name=name).order_by("-number").first()


def changes_in(version: Version) -> Diff:
    """What the version changed, against the one before it of the same bundle."""
    earlier = Version.objects.filter(name=version.name, number__lt=version.number)
    return compare(bundle_of(earlier.order_by("-number").first()), version.bundle)


def authors(version: Version, base: Version | None) -> set[str]:
    """Whoever wrote or pushed this content, or a widening in it that `base` lacks.

    Otherwise a colleague's copy of one's work, or their small edit on top, would be approvable.
    """
    written = list(Version.objects.filter(hash=version.hash))
    steps = Version.objects.filter(name=version.name, number__lte=version.number)
    gained = _gains(base, version.bundle)
    before = None
    for step in steps.order_by("number"):
        before = before or Bundle(name=step.name, owner=step.bundle.owner)
        without = take_back_with_prompts(before, step.bundle, version.bundle)
        if without != version.bundle and gained - _gains(base, without):
            written.append(step)
        before = step.bundle
    return {name for each in written for name in (each.author, each.pushed_by)}


def _gains(base: Version | None, bundle: Bundle) -> set[Change]:
    return {change for change in compare(bundle_of(base), bundle).changes if change.widening}
