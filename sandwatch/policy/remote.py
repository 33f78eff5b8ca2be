"""The console's API, as the policy commands call it."""

import http.client
import json
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

from sandwatch.client import options
from sandwatch.client.connection import CallFailed

# A deploy replays a week of events before it answers.
REPLY_SECONDS = 120


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *arguments: object, **named: object) -> None:
        """The token would go along."""


def ask(*path: object, send: dict[str, object] | None = None) -> dict[str, Any]:
    """GET the path under /api/v1/, or POST to it. Raises CallFailed."""
    try:
        url = options.http_url("SANDWATCH_URL", options.setting("SANDWATCH_URL"))
        token = options.setting("SANDWATCH_TOKEN")
    except ValueError as error:
        raise CallFailed(str(error)) from None
    given = {name: value for name, value in (send or {}).items() if value is not None}
    request = Request(
        "/".join([url.geturl(), "api/v1", *(quote(str(part), safe="@") for part in path)]),
        data=None if send is None else json.dumps(given).encode(),
        headers={"Authorization": f"Bearer {token}", "Content-Type": "application/json"},
    )
    try:
        with build_opener(_NoRedirects).open(request, timeout=REPLY_SECONDS) as response:
            return _decoded(response.read(), response.status)
    except HTTPError as error:
        with error:
            cause = _decoded(error.read(), error.code).get("error")
        raise CallFailed(str(cause or f"The console answered {error.code}.")) from None
    except (OSError, http.client.HTTPException) as error:
        raise CallFailed(f"{url.hostname} gave no reply ({error}).") from None


def _decoded(reply: bytes, status: int) -> dict[str, Any]:
    try:
        return dict(json.loads(reply))
    except (TypeError, ValueError):
        raise CallFailed(
            f"The reply ({status}) is not a Sandwatch console's; check SANDWATCH_URL."
        ) from None
