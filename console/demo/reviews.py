"""A signed review of yesterday, and a draft of today that shows how its gate fared."""

import time
from datetime import timedelta

from django.utils import timezone

from console.demo.policy import cast
from evidence.controls.actions import describe_control
from evidence.reviews.actions import pick_gate, request_review, sign_off
from evidence.reviews.follow_ups import add_item, add_note
from evidence.reviews.models import Review
from evidence.reviews.queries import digest_of, get_review, list_reviews, record_of
from trust.actors import Role

_DAY = timedelta(days=1)
# The rest are left without one, as the register then says.
_OWNERS = {
    "Platform team": ("filesystem", "network", "resources", "tool_scopes"),
    "Security team": ("redaction", "approvals", "break_glass"),
}


def stage_reviews() -> None:
    """Once the history is in."""
    responder, approver, now = cast(Role.RESPONDER), cast(Role.APPROVER), timezone.now()
    if list_reviews(approver).filter(kind=Review.Kind.ON_DEMAND).exists():
        return
    for owner, keys in _OWNERS.items():
        for key in keys:
            describe_control(approver, key, owner=owner)
    # It starts before the history does, so that it is not compared with a sliver of that.
    start = now - 2 * _DAY - timedelta(hours=1)
    past = request_review(approver, start=start, end=start + _DAY).pk
    while get_review(approver, past).due_at:
        time.sleep(1)
    add_note(responder, past, text="Most denials are agents trying a tool that their role lacks.")
    add_item(
        approver,
        past,
        text="Find out who asks for ads.example.net",
        owner=responder.name,
        due=(now + 3 * _DAY).date(),
    )
    review = pick_gate(
        approver,
        past,
        control="tool_scopes",
        change="Offer each agent only the tools that its role may call",
        metric="deny_rate",
        bound="at_most",
        target=0.01,
    )
    sign_off(approver, past, digest=digest_of(record_of(review)))
    request_review(approver, start=now - _DAY, end=now)
