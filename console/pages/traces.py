"""Links to a session's trace."""

from datetime import datetime
from urllib.parse import urlencode

from django.urls import reverse

from console.pages.periods import written
from console.pages.zones import zone_parameters


def trace_url(session: str, tenant: str, at: datetime) -> str:
    named = {"session": session, "tenant": tenant, "at": written(at), **zone_parameters()}
    return f"{reverse('session')}?{urlencode(named, safe=':')}"
