"""What became of each sender's records, and the page that uploads a file."""

from datetime import timedelta

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from console.pages.access import page
from console.pages.sources.setups import SETUPS
from console.pages.zones import zone_names
from ingest.mappings.queries import list_mappings
from ingest.senders.traffic import list_traffic
from ingest.sources.registry import SOURCES
from sandwatch.events import MAX_REQUEST_BYTES
from trust.actors import Actor, Right

_MOST_SENDERS = 6
_LATELY = timedelta(days=1)


@page()
def sources(request: HttpRequest, actor: Actor) -> HttpResponse:
    since = timezone.now() - _LATELY
    senders = [(t, bool(t.last_fault and t.last_fault > since)) for t in list_traffic(actor)]
    # Faults first, then runners after all others, in an order that a refresh does not change.
    senders.sort(
        key=lambda pair: (not pair[1], pair[0].sender.startswith("runner:"), pair[0].sender)
    )
    most = len(senders) if "all" in request.GET else _MOST_SENDERS
    context = {
        "senders": senders[:most],
        "unlisted": len(senders[most:]),
        "mappings": list_mappings(actor),
        "setups": SETUPS,
        "may_upload": actor.may(Right.ADMINISTER),
        "refresh_seconds": 5,
    }
    return render(request, "pages/sources/sources.html", context)


@page()
def upload(request: HttpRequest, actor: Actor) -> HttpResponse:
    actor.require(Right.ADMINISTER)
    context = {
        "sources": [*sorted(SOURCES), *list_mappings(actor).values_list("name", flat=True)],
        "zones": zone_names(),
        "most_bytes": MAX_REQUEST_BYTES,
    }
    return render(request, "pages/sources/upload.html", context)
