"""Who counts as a second person."""

from collections.abc import Callable, Iterable

from trust.actors import Actor, Right
from trust.errors import Forbidden, Refused
from trust.people.invitations import Sponsors, possible_double, read_sponsors


def require_second_person(
    actor: Actor,
    first: Iterable[str],
    *,
    tenant: str,
    refusal: str,
    sponsors: Sponsors | None = None,
) -> None:
    """Refuse all but an approver who is none of `first`. `refusal` follows their name.

    A list passes `sponsors`, so as to read them once.
    """
    actor.require(Right.APPROVE, tenant=tenant)
    if actor.kind != "user":
        # Whoever has the server's shell could be the first person.
        raise Forbidden(f"This takes a second person, and {actor.label} is not a person.")
    first = list(first)
    if actor.name.casefold() in {name.casefold() for name in first}:
        raise Forbidden(f"{actor.label} {refusal}.")
    sponsors = read_sponsors() if sponsors is None else sponsors
    if double := possible_double(actor.name, first, sponsors):
        raise Forbidden(
            f"{actor.label} and {double} count as one person, as one admin could hold both "
            "accounts through an invitation. Another admin confirms the invited account on the "
            "People page, or `sandwatch user confirm` does on the server."
        )


def refusal_of(check: Callable[[], None]) -> str:
    """What the check would answer, for a page to show in place of a button; "" if it passes."""
    try:
        check()
    except Refused as error:
        return str(error)
    return ""
