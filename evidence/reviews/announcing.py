"""A review as a notification: its opening, and a link."""

from evidence.reviews.models import Review
from evidence.reviews.queries import record_of
from evidence.reviews.sentences import RESULTS, aim_of, progress_of
from runbooks.notifications.outbox import announce

_MOST_LINES = 8


def announce_review(review: Review) -> int:
    """Says how many channels will be told."""
    record = record_of(review)
    figures = record.figures
    lines = [f"{RESULTS[each.result]}. {progress_of(each)}" for each in figures.outcomes]
    lines += [each.text for each in (*figures.decisions, *figures.changes)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [f"And {len(lines) - _MOST_LINES} more."]
    if gate := record.gate:
        lines.append(f"Gate to tighten: {gate.change} ({aim_of(gate)})")
    state = f"signed off by {record.signed_by}" if record.signed_at else "ready for review"
    return announce(
        "reviews",
        thread=f"review:{review.pk}",
        title=f"{record.title}: {state}",
        text="\n".join(lines) or "Nothing needs a decision.",
        path=review.path,
        data={"id": review.pk, "status": review.status, "sha256": review.sha256},
        tenant=review.tenant,
    )
