from trust.actors import Actor, Right
from trust.errors import NotFound
from trust.people.models import User


def get_user(name: str) -> User:
    user = User.objects.filter(name=name).first()
    if user is None:
        raise NotFound(f"There is no user named {name}.")
    return user


def locked_user(name: str) -> User:
    """Held until the caller's transaction ends."""
    return User.objects.select_for_update(no_key=True).get(pk=get_user(name).pk)


def is_automation(actor: Actor) -> bool:
    return actor.kind == "user" and User.objects.filter(name=actor.name, automation=True).exists()


def is_person(actor: Actor) -> bool:
    return actor.kind == "user" and not is_automation(actor)


def list_users(actor: Actor) -> list[User]:
    actor.require(Right.ADMINISTER, tenant="")
    return list(User.objects.order_by("name"))
