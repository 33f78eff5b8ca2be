from typing import Any, cast

import msgspec
from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from ingest.detectors.findings import NEGATION
from ingest.downloads import Form, download_events
from ingest.filters import parse_filter, without
from ingest.queries import page_events
from ingest.sources.times import TIME_FORMS
from ingest.store.rows import FIELDS
from sandwatch.events import StoredEvent
from trust.actors import Actor
from trust.api.paging import MAX_LIMIT, Paging, requested_limit
from trust.errors import Invalid

FILTER_PARAMETERS = [
    OpenApiParameter("from", description=f"The earliest event time: {TIME_FORMS}."),
    OpenApiParameter("to", description="The first event time to leave out."),
    OpenApiParameter("q", description="Text in any value, in any letter case."),
    *(OpenApiParameter(name, many=True, description="Any of these values.") for name in FIELDS),
    *(
        OpenApiParameter(NEGATION + name, many=True, description="None of these values.")
        for name in FIELDS
    ),
]
_ORDERS = ("newest", "oldest")
_PAGING = [
    OpenApiParameter("limit", int, description=f"Events a page, up to {MAX_LIMIT}."),
    OpenApiParameter("order", enum=_ORDERS, default="newest", description="Which come first."),
    OpenApiParameter("cursor", description="Set in `next`."),
]
_, _SHAPES = msgspec.json.schema_components([StoredEvent])
_EVENT = _SHAPES["StoredEvent"]
_EVENT["properties"]["redactions"]["items"] = _SHAPES["Redaction"]
_PAGE = Paging().get_paginated_response_schema({"type": "array", "items": _EVENT})


class EventList(APIView):
    @extend_schema(
        operation_id="events_list",
        parameters=[*FILTER_PARAMETERS, *_PAGING],
        responses={200: OpenApiResponse(_PAGE, "A page of events.")},
    )
    def get(self, request: Request) -> Response:
        """Events by time. An empty value matches events without that field."""
        if (order := request.query_params.get("order", "newest")) not in _ORDERS:
            raise Invalid("`order` is newest or oldest.")
        page = page_events(
            cast(Actor, request.auth),
            parse_filter(without(request.query_params, "order")),
            limit=requested_limit(request),
            cursor=request.query_params.get("cursor"),
            oldest_first=order == "oldest",
        )
        cursor = page.next_cursor
        link = cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": msgspec.to_builtins(page.events), "next": link})


class EventDownload(APIView):
    form: Form = "ndjson"

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """The address names the file's form, and errors are JSON whatever was asked for."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(parameters=FILTER_PARAMETERS, responses={(200, "*/*"): bytes})
    def get(self, request: Request) -> StreamingHttpResponse:
        """Every matching event, newest first, as a file. The download is audited."""
        where = parse_filter(request.query_params)
        return download_events(cast(Actor, request.auth), where, self.form)
