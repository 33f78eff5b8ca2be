"""Routes for load balancers and Prometheus."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from django.db import connection
from prometheus_client import CONTENT_TYPE_LATEST

from console.server.metrics import render_metrics
from ingest.intake import is_ready
from ingest.storage import is_disk_full
from trust.actors import Right
from trust.errors import Unavailable
from trust.http.inbound import Request, Response, Route
from trust.http.lanes import Lane

_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-", "x-real-ip", "x-envoy-")

_lane = Lane("health", threads=2)


async def alive(request: Request) -> Response:
    """The web process is running."""
    return Response.json({"status": "alive"})


async def ready(request: Request) -> Response:
    """Events sent now can be authenticated and stored."""
    await _lane.run(_ping_database)
    if await _lane.run(is_disk_full):
        raise Unavailable("The server's disk is full.")
    if not await is_ready():
        raise Unavailable("No ingest process is running, or the event store does not answer.")
    return Response.json({"status": "ready"})


async def metrics(request: Request) -> Response:
    """Prometheus metrics of all processes. Off loopback it takes a person's token."""
    if not _from_loopback(request):
        (await _lane.authorise(request, Right.VIEW)).require(Right.VIEW, tenant="")
    return Response(200, await _lane.run(render_metrics), CONTENT_TYPE_LATEST)


def _ping_database() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")


def _from_loopback(request: Request) -> bool:
    """A proxy on this machine calls from loopback too, so any sign of one counts against it."""
    if request.scope["http_version"] != "1.1" or any(
        name.startswith(_PROXY_HEADERS) for name in request.headers
    ):
        return False
    try:
        host = urlsplit(f"//{request.headers.get('host', '')}").hostname or ""
        is_named_so = host == "localhost" or ip_address(host).is_loopback
        return is_named_so and ip_address(request.scope["client"][0]).is_loopback
    except (TypeError, ValueError):
        return False


ROUTES = [
    Route("GET", "/healthz", alive, "server", answers={200: "Alive."}, needs_token=False),
    Route(
        "GET",
        "/readyz",
        ready,
        "server",
        answers={200: "Able to ingest.", 503: "Not able to ingest."},
        needs_token=False,
    ),
    Route("GET", "/metrics", metrics, "server", answers={200: "Prometheus's text format."}),
]
