"""Reads of the register, within what the actor may see."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Sum

from ingest.credentials.entries import Entry
from ingest.credentials.models import Allowance, Credential, Sighting
from sandwatch.redaction.fingerprints import FINGERPRINT
from trust.actors import Actor, Right
from trust.errors import Invalid, NotFound


def list_credentials(
    actor: Actor, *, state: Sequence[str] = (), kind: str = "", left: bool | None = None
) -> QuerySet[Credential]:
    """Newest first, each with only the sightings in the actor's scope."""
    actor.require(Right.VIEW)
    sightings = Sighting.objects.filter(**actor.scope.lookup()).order_by("first_seen_at", "id")
    own = sightings.filter(credential=OuterRef("pk"))
    rows = Credential.objects.prefetch_related(Prefetch("sightings", sightings)).order_by("-id")
    if actor.scope.tenants is not None:
        others = Sighting.objects.filter(credential=OuterRef("pk")).exclude(**actor.scope.lookup())
        rows = rows.filter(Exists(own)).annotate(is_partial=Exists(others))
    if left is not None:
        has_left = Exists(own.filter(left=True))
        rows = rows.filter(has_left if left else ~has_left)
    if state:
        rows = rows.filter(state__in=state)
    return rows.filter(kind=kind) if kind else rows


def get_entry(actor: Actor, fingerprint: str) -> Entry:
    credential = (
        list_credentials(actor).filter(fingerprint=checked_fingerprint(fingerprint)).first()
    )
    if credential is None:
        raise NotFound(f"The register has no credential {fingerprint}.")
    return Entry.of(credential)


def checked_fingerprint(text: str) -> str:
    """The error does not quote the text, which may be a secret pasted into the wrong field."""
    if not re.fullmatch(FINGERPRINT, text):
        raise Invalid("A fingerprint is 16 lower-case hex digits.")
    return text


def refused_findings(actor: Actor, start: datetime, end: datetime) -> int:
    """How many a flood kept out of the register. Senders span tenants, so few may know."""
    actor.require(Right.VIEW)
    if not actor.scope.covers(""):
        return 0
    hours = Allowance.objects.filter(hour__gt=start - timedelta(hours=1), hour__lt=end)
    return hours.aggregate(total=Sum("refused"))["total"] or 0
