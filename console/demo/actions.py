"""What a visitor can do in the demo, and nobody can do anywhere else."""

from django.conf import settings
from django.db import transaction
from django.utils import timezone
from msgspec.structs import replace

from console.demo import board
from console.demo.incidents import Incident, incident_named
from console.demo.people import ACCOUNTS, account
from trust.actors import Actor, Role
from trust.audit.log import record
from trust.errors import Conflict, Forbidden, Invalid
from trust.people.models import User


def start_incident(actor: Actor, name: str) -> Incident:
    _require_visitor(actor)
    incident = incident_named(name)
    if (run := board.runs().get(name)) and run.phase == "running":
        raise Conflict(f"“{incident.title}” is under way already.")
    run = board.Run(timezone.now())
    incident.begin()
    with transaction.atomic():
        record(actor, "demo.incident_started", incident.title)
        board.post(name, run)
    return incident


@transaction.atomic
def call_off_incident(actor: Actor, name: str) -> Incident:
    """The agents stop. Its alert stays, and so does a deploy or a grant that began it."""
    _require_visitor(actor)
    incident = incident_named(name)
    if (run := board.runs().get(name)) and run.is_under_way:
        record(actor, "demo.incident_called_off", incident.title)
        board.post(name, replace(run, phase="called_off"))
    return incident


@transaction.atomic
def act_as(actor: Actor, role: str) -> User:
    """The account to sign the visitor in as, so that one person can play both of two."""
    _require_visitor(actor)
    if role not in ACCOUNTS:
        raise Invalid(f"The role is one of {', '.join(ACCOUNTS)}.")
    user = account(Role(role))
    record(actor, "demo.acted_as", user.name)
    return user


def _require_visitor(actor: Actor) -> None:
    if not settings.DEMO:
        raise Forbidden("This is possible only in the demo.")
    if actor.kind != "system" and not (actor.kind == "user" and actor.name in ACCOUNTS.values()):
        raise Forbidden("Only the demo's own accounts may do this.")
