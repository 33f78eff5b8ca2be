"""Links from a row to the toggle form, which shows a toggle's reach before it is set."""

from urllib.parse import urlencode

from django.urls import reverse

from console.pages.selections import Selection
from fleet.toggles.kinds import Kind
from fleet.toggles.models import SCOPES


def brake_url(among: Selection, kind: Kind, target: str) -> str:
    """No wider than the tenant, fleet or runner that is being looked at."""
    looked_at = {"tenant": sorted(among.actor.scope.tenants or ()), **among.equals}
    scope = {name: looked_at[name][0] for name in SCOPES if len(looked_at.get(name, ())) == 1}
    return f"{reverse('toggles')}?{urlencode({'kind': kind, 'target': target, **scope})}"
