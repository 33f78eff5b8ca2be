"""Letting someone in without a shell on the server.

An admin could take up their own invitation and approve their own change. So the newcomer and
the admin count as one person until somebody else confirms that they are two.
"""

from collections.abc import Iterable
from datetime import timedelta

from django.db import transaction

from trust.actors import Actor, Right
from trust.audit.log import record
from trust.errors import Conflict, Forbidden
from trust.people.actions import create_user, end_sign_ins
from trust.people.models import User
from trust.people.queries import locked_user
from trust.people.sign_in import new_link

INVITATION_LIFETIME = timedelta(days=7)

# Who invited each unconfirmed person, by folded name.
Sponsors = dict[str, str]


@transaction.atomic
def invite(
    actor: Actor, name: str, roles: Iterable[str], *, tenants: Iterable[str] | None = None
) -> tuple[User, str]:
    """Add a person, and return them with their one-time link."""
    return _send(actor, create_user(actor, name, roles, tenants=tenants))


@transaction.atomic
def invite_again(actor: Actor, name: str) -> tuple[User, str]:
    """The earlier link stops working."""
    actor.require(Right.ADMINISTER, tenant="")
    user = locked_user(name)
    if not user.is_invited:
        raise Conflict(
            f"{name} has no open invitation. A link to an account in use is made on the server, "
            "with `sandwatch user link`."
        )
    end_sign_ins(user)
    return _send(actor, user)


@transaction.atomic
def confirm_person(actor: Actor, name: str) -> User:
    """Say that an invited account is in the hands of the person that it names."""
    actor.require(Right.ADMINISTER, tenant="")
    user = locked_user(name)
    if not user.sponsor:
        raise Conflict(f"{name} needs no confirming.")
    if user.is_invited:
        raise Conflict(f"{name} has not taken up the invitation yet.")
    if actor.kind == "user" and possible_double(actor.name, [name], read_sponsors()):
        raise Forbidden(
            f"You and {name} count as one person, so that takes another admin, or "
            "`sandwatch user confirm` on the server."
        )
    sponsor, user.sponsor = user.sponsor, ""
    user.save(update_fields=["sponsor"])
    record(actor, "user.confirmed", name, sponsor=sponsor)
    return user


def read_sponsors() -> Sponsors:
    pairs = User.objects.exclude(sponsor="").values_list("name", "sponsor")
    return {invitee.casefold(): sponsor.casefold() for invitee, sponsor in pairs}


def possible_double(name: str, others: Iterable[str], sponsors: Sponsors) -> str:
    """The first of `others` who may be the same person as `name`; "" if none."""

    def root(name: str) -> str:
        """Whoever began the chain of unconfirmed invitations."""
        chain = [name.casefold()]
        while chain[-1] in sponsors and sponsors[chain[-1]] not in chain:
            chain.append(sponsors[chain[-1]])
        return chain[-1]

    return next((other for other in others if root(other) == root(name)), "")


def _send(actor: Actor, user: User) -> tuple[User, str]:
    user.sponsor = actor.name if actor.kind == "user" else ""
    user.save(update_fields=["sponsor"])
    link = new_link(user, INVITATION_LIFETIME)
    record(actor, "user.invited", user.name)
    return user, link
