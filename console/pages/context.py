"""What every template can use. Nothing is worked out until it is used: error pages use none."""

from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from console.pages.access import actor_of, is_refresh
from console.pages.navigation import navigation
from console.server.reserve import has_room_for_toggles
from fleet.opa.queries import held_runners
from ingest.storage import is_disk_full
from trust.actors import Actor, Right


def every_page(request: HttpRequest) -> dict[str, Any]:
    return {
        "actor": SimpleLazyObject(lambda: actor_of(request)),
        "may": SimpleLazyObject(lambda: _rights(actor_of(request))),
        "navigation": SimpleLazyObject(
            lambda: navigation(actor_of(request), request.path, request.GET)
        ),
        "held_opa_runners": SimpleLazyObject(lambda: held_runners(actor_of(request))),
        # A template calls these when it needs them.
        "is_disk_full": is_disk_full,
        "has_room_for_toggles": has_room_for_toggles,
        "is_refresh": is_refresh(request),
        "public_url": settings.PUBLIC_URL,
    }


def _rights(actor: Actor) -> dict[str, bool]:
    return {
        "respond": actor.may(Right.RESPOND),
        "export": actor.may(Right.READ_AUDIT),
        "change_policy": actor.may(Right.CHANGE_POLICY) and actor.scope.covers(""),
        "administer": actor.may(Right.ADMINISTER) and actor.scope.covers(""),
    }
