"""Opening exceptions and closing them."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone

from fleet.deploys.models import Deploy
from fleet.grants.arrival import arrival
from fleet.grants.models import Grant
from fleet.reviews.models import ExceptionRecord
from fleet.reviews.queries import get_exception, require_reviewer
from fleet.states.issuing import lock_states
from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Conflict, Invalid
from trust.text import redacted_note


def record_exception(
    actor: Actor,
    kind: str,
    subject: str,
    summary: str,
    *,
    tenant: str = "",
    involved: Iterable[str] = (),
) -> ExceptionRecord:
    """Call it in the transaction of the action, which writes the audit entry."""
    return ExceptionRecord.objects.create(
        kind=kind,
        subject=subject,
        summary=summary,
        tenant=tenant,
        actor=actor.label,
        involved=sorted(involved),
    )


def review_exception(
    actor: Actor, exception_id: int, *, note: str, justified: bool = True
) -> ExceptionRecord:
    """Ratify it or, with `justified=False`, object to it. Either closes it; neither undoes it.

    This is also how a grant is reviewed (`grant.exception_id`) and a flagged deploy is ratified
    (`deploy.exception_id`). A deploy can be reviewed again for as long as it is flagged.
    """
    exception = get_exception(actor, exception_id)
    require_reviewer(actor, exception)
    if not (note := redacted_note("note", note)):
        raise Invalid("Say in a note what you checked.")
    # A review of a log that had holes must say so, whatever arrives later.
    grant = Grant.objects.filter(exception=exception).first()
    seen = {"events": arrival(grant).state} if grant else {}
    outcome = ExceptionRecord.Outcome.RATIFIED if justified else ExceptionRecord.Outcome.OBJECTED
    with transaction.atomic():
        # A rollback closes exceptions too, and does so under this lock.
        lock_states()
        exception.refresh_from_db()
        if (exception.reviewed_by, exception.outcome) == (actor.label, outcome):
            return exception
        deploy = Deploy.objects.filter(exception=exception).first()
        if not (exception.open or (deploy and deploy.flagged)):
            raise Conflict(f"{exception.reviewed_by} has reviewed this already.")
        close_exception(actor, exception, outcome, note, **seen)
    return exception


def close_exception(
    actor: Actor, exception: ExceptionRecord, outcome: str, note: str, **seen: object
) -> None:
    exception.outcome, exception.note = outcome, note
    exception.reviewed_by, exception.reviewed_at = actor.label, timezone.now()
    exception.save()
    record(
        actor,
        "exception.reviewed",
        exception.summary,
        tenant=exception.tenant,
        id=exception.pk,
        kind=exception.kind,
        subject=exception.subject,
        outcome=outcome,
        note=note,
        **seen,
    )
