"""The team's first weekly review, signed, so that the next can show how its gate fared."""

from datetime import timedelta

from django.utils import timezone

from console.demo.people import cast
from evidence.controls.actions import describe_control
from evidence.reviews.actions import pick_gate, sign_off
from evidence.reviews.follow_ups import add_item, add_note
from evidence.reviews.models import Review
from evidence.reviews.preparing import count_reviews
from evidence.reviews.queries import digest_of, list_reviews, record_of
from evidence.reviews.scheduling import open_due_reviews
from trust.actors import Role

# The rest are left without one, as the register then says.
_OWNERS = {
    "Platform team": ("filesystem", "network", "syscalls", "resources", "tool_scopes"),
    "Security team": ("redaction", "approvals", "break_glass"),
}


def name_owners() -> None:
    approver = cast(Role.APPROVER)
    for owner, keys in _OWNERS.items():
        for key in keys:
            describe_control(approver, key, owner=owner)


def prepare_reviews() -> None:
    """Those of releases are left for the worker, as the visitor need not wait for them."""
    open_due_reviews()
    count_reviews(Review.objects.filter(kind=Review.Kind.WEEKLY))


def hold_first_review() -> None:
    responder, approver = cast(Role.RESPONDER), cast(Role.APPROVER)
    week = list_reviews(approver).get(kind=Review.Kind.WEEKLY).pk
    add_note(responder, week, text="Most denials are agents trying a tool that their role lacks.")
    add_item(
        approver,
        week,
        text="Find out who asks for pixel.ads.example",
        owner=responder.name,
        due=(timezone.now() + timedelta(days=18)).date(),
    )
    review = pick_gate(
        approver,
        week,
        control="tool_scopes",
        change="Offer each agent only the tools that its role may call",
        metric="deny_rate",
        bound="at_most",
        target=0.01,
    )
    sign_off(approver, week, digest=digest_of(record_of(review)))
