"""A toggle that can stop nothing is refused: accepted, it would pass for containment."""

from datetime import timedelta

from django.utils import timezone

from fleet.runners.models import Runner
from fleet.states.queries import known_fleet
from fleet.toggles.models import Toggle
from ingest.storage import event_store
from ingest.store.interface import Filter
from trust.errors import Invalid
from trust.scope import Scope
from trust.tokens.models import Token

_LOOK_BACK = timedelta(days=1)


def check_aim(scope: Scope, toggle: Toggle) -> None:
    if toggle.fleet:
        known_fleet(toggle.fleet)
    if toggle.runner and not _is_known_runner(toggle):
        where = f" in fleet {toggle.fleet}" if toggle.fleet else ""
        raise Invalid(f"No runner named {toggle.runner} has enrolled or holds a token{where}.")
    if "*" in (toggle.target, toggle.tenant):
        raise Invalid("A toggle takes no `*`. Leave out the tenant, or use stop_everything.")
    for field in ("session", "user"):
        # A sandbox may choose such an id, but more often it is a slip in copying one.
        value = getattr(toggle, field)
        if (value != value.strip() or not value.isprintable()) and not _seen(scope, field, value):
            raise Invalid(
                f"The {field} has control characters or spaces at either end, "
                "and no event of the last day spells it so."
            )


def _is_known_runner(toggle: Toggle) -> bool:
    named = {"name": toggle.runner} | ({"fleet": toggle.fleet} if toggle.fleet else {})
    tokens = Token.objects.filter(kind=Token.Kind.RUNNER, **named)
    return Runner.objects.filter(**named).exists() or tokens.exists()


def _seen(scope: Scope, field: str, value: str) -> bool:
    where = Filter(start=timezone.now() - _LOOK_BACK, equals={field: [value]})
    return bool(event_store().page(scope, where, limit=1).events)
