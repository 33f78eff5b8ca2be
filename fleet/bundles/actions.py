"""Saving a bundle as its next version."""

import re

from django.db import transaction

from fleet.bundles.models import Version, bundle_of
from fleet.bundles.queries import newest_version
from fleet.deploys.models import Deploy
from fleet.states.issuing import lock_states
from sandwatch.policy.bundle import Bundle, content_hash
from sandwatch.policy.changes import compare
from sandwatch.policy.reading import BundleError, read_bundle, write_bundle
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Invalid
from trust.people.models import User
from trust.people.queries import is_automation
from trust.redaction import server_redactor
from trust.text import checked_name, redacted_note

_COMMIT = re.compile("[0-9a-fA-F]{7,64}")


class InvalidBundle(Invalid):
    """`problems` has the line, field, message and suggestion of each mistake."""

    def __init__(self, error: BundleError) -> None:
        super().__init__(str(error))
        self.problems = error.problems


def parsed_bundle(source: str) -> Bundle:
    try:
        return read_bundle(source)
    except BundleError as error:
        raise InvalidBundle(error) from None


def save_version(
    actor: Actor,
    *,
    source: str,
    changelog: str,
    author: str = "",
    commit: str = "",
    ticket: str = "",
    based_on: str = "",
) -> tuple[Version, bool]:
    """Return the version, and False if the bundle's newest one has this content already.

    Nothing is deployed. Automation names the user who is the `author`, with `commit` and
    `ticket`. An editor gives the label that it started from as `based_on`, and is refused if
    someone has saved since. A request to deploy the version that was edited becomes void.
    """
    actor.require(Right.CHANGE_POLICY, tenant="")
    bundle = parsed_bundle(source)
    draft = Version(
        source=_kept_source(source, bundle),
        changelog=redacted_note("changelog", changelog),
        author=_author(actor, author, commit, ticket.strip()),
        commit=commit,
        ticket=redacted_note("ticket", ticket),
    )
    if not draft.changelog:
        raise Invalid("Say in the changelog why the bundle changes.")
    if commit and not _COMMIT.fullmatch(commit):
        raise Invalid("A commit is named by 7 to 64 hexadecimal digits.")
    with transaction.atomic():
        lock_states()
        newest = newest_version(bundle.name)
        if newest and newest.hash == content_hash(bundle):
            return newest, False
        if newest and based_on not in ("", newest.label):
            raise Conflict(f"{newest.author} has saved {newest.label} since; edit that version.")
        version = add_version(actor, draft, bundle)
        if newest:
            edited = Deploy.objects.filter(version=newest, kind=Deploy.Kind.DEPLOY)
            edited.void(f"The bundle was edited: {version.label} follows {newest.label}.")
    return version, True


def derive_version(actor: Actor, bundle: Bundle, changelog: str) -> Version:
    """A version for content that the console worked out. Call it under the state lock."""
    same = Version.objects.filter(name=bundle.name, hash=content_hash(bundle)).order_by("id").last()
    draft = Version(source=write_bundle(bundle), changelog=changelog, author=actor.label)
    return same or add_version(actor, draft, bundle)


def add_version(actor: Actor, version: Version, bundle: Bundle) -> Version:
    """Number, sign and save. Call it under the state lock."""
    newest = newest_version(bundle.name)
    version.name, version.hash, version.pushed_by = bundle.name, content_hash(bundle), actor.label
    version.number = version.number or (newest.number + 1 if newest else 1)
    version.summary = compare(bundle_of(newest), bundle).summary
    version.sign(bundle)
    version.save()
    details = ("hash", "summary", "changelog", "author", "commit", "ticket")
    record(actor, "bundle.saved", version.label, **{n: getattr(version, n) for n in details})
    return version


def _kept_source(source: str, bundle: Bundle) -> str:
    """The server may know more kinds of secret than the reader does, so it looks again."""
    redact = server_redactor().redact_text
    # Written out again, a secret loses the YAML escapes that may have hidden it.
    if any(redact(text)[0] != text for text in (source, write_bundle(bundle))):
        raise Invalid("The bundle holds something that looks like a secret; take it out.")
    return source


def _author(actor: Actor, author: str, commit: str, ticket: str) -> str:
    if is_automation(actor) and not (author and commit and ticket):
        raise Invalid("A push by an automation account gives its author, commit and ticket.")
    if not author:
        if commit or actor.kind != "user":
            raise Invalid("A bundle pushed by automation names the user who wrote it as author.")
        return actor.label
    # A name that matches no account would bar nobody from approving.
    users = User.objects.filter(name__iexact=checked_name("user", author))
    if user := users.filter(name=author).first() or users.first():
        if user.automation:
            raise Invalid(f"{user.name} is an automation account; name the person who wrote it.")
        return user.name
    raise Invalid(f"The author {author} is no user of this console; give their user name.")
