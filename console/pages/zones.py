"""The time zone of pages. It is named in the address, and remembered for pages that name none."""

from datetime import timedelta
from functools import cache
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

from trust.errors import Invalid

PARAMETER = "tz"
DEFAULT = "UTC"
_COOKIE = "zone"


@cache
def zone_names() -> tuple[str, ...]:
    """Browsers, which draw the charts, do not know every file of the zone database."""
    regions = {name for name in available_timezones() if "/" in name}
    return (DEFAULT, *sorted(name for name in regions if name[0].isupper()))


def requested_zone(request: HttpRequest) -> str:
    if name := request.GET.get(PARAMETER, "").strip():
        if name not in zone_names():
            raise Invalid("`tz` is UTC or the name of a time zone, such as Europe/Paris.")
        return name
    remembered = request.COOKIES.get(_COOKIE, DEFAULT)
    return remembered if remembered in zone_names() else DEFAULT


def remember_zone(response: HttpResponse, name: str) -> None:
    response.set_cookie(_COOKIE, name, max_age=timedelta(days=365), httponly=True, samesite="Lax")


def zone_parameters() -> dict[str, str]:
    """What a link needs to show the same times to whoever opens it."""
    name = timezone.get_current_timezone_name()
    return {} if name == DEFAULT else {PARAMETER: name}
