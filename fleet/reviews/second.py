"""Who counts as a second person."""

from collections.abc import Callable, Iterable

from trust.actors import Actor, Right
from trust.errors import Forbidden, Refused


def require_second_person(actor: Actor, first: Iterable[str], *, tenant: str, refusal: str) -> None:
    """Refuse all but an approver who is none of `first`. `refusal` follows their name."""
    actor.require(Right.APPROVE, tenant=tenant)
    if actor.kind != "user":
        # Whoever has the server's shell could be the first person.
        raise Forbidden(f"This takes a second person, and {actor.label} is not a person.")
    if actor.name.casefold() in {name.casefold() for name in first}:
        raise Forbidden(f"{actor.label} {refusal}.")


def refusal_of(check: Callable[[], None]) -> str:
    """What the check would answer, for a page to show in place of a button; "" if it passes."""
    try:
        check()
    except Refused as error:
        return str(error)
    return ""
