"""Changing what the register says of a control."""

from django.db import transaction

from evidence.controls.boundaries import Boundary, known_boundary
from evidence.controls.models import ControlTerms
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Invalid
from trust.text import redacted_note

MOST_DAYS = 400


@transaction.atomic
def describe_control(
    actor: Actor,
    key: str,
    *,
    owner: str | None = None,
    gate: str | None = None,
    rollback: str | None = None,
    exception_path: str | None = None,
    evidence_days: int | None = None,
) -> Boundary:
    """What is left out stays. An empty text goes back to the boundary's own, or to no owner."""
    actor.require(Right.REVIEW, tenant="")
    boundary = known_boundary(key)
    if evidence_days is not None and not 1 <= evidence_days <= MOST_DAYS:
        raise Invalid(f"Evidence counts as recent for 1 to {MOST_DAYS} days.")
    texts = {"owner": owner, "gate": gate, "rollback": rollback, "exception_path": exception_path}
    given: dict[str, object] = {
        name: redacted_note(name.replace("_", " "), text)
        for name, text in texts.items()
        if text is not None
    }
    given |= {"evidence_days": evidence_days} if evidence_days else {}
    terms, _ = ControlTerms.objects.select_for_update().get_or_create(key=key)
    changed = {}
    for name, value in given.items():
        default = getattr(boundary, name, "")
        if (value or default) != (getattr(terms, name) or default):
            setattr(terms, name, value)
            changed[name] = value or default
    if changed:
        terms.save()
        record(
            actor, "control.described", boundary.label, tenant="", changed=list(changed), **changed
        )
    return boundary
