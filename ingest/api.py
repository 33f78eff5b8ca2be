from typing import cast

import msgspec
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from ingest.filters import parse_filter
from ingest.queries import page_events
from ingest.sources.times import TIME_FORMS
from ingest.store.rows import FIELDS
from sandwatch.events import StoredEvent
from trust.actors import Actor
from trust.api.paging import MAX_LIMIT, Paging, requested_limit

_PARAMETERS = [
    OpenApiParameter("from", description=f"The earliest event time: {TIME_FORMS}."),
    OpenApiParameter("to", description="The first event time to leave out."),
    OpenApiParameter("q", description="Text in any value, in any letter case."),
    OpenApiParameter("limit", int, description=f"Events a page, up to {MAX_LIMIT}."),
    OpenApiParameter("cursor", description="Set in `next`."),
    *(OpenApiParameter(name, many=True, description="Any of these values.") for name in FIELDS),
]
_, _SHAPES = msgspec.json.schema_components([StoredEvent])
_EVENT = _SHAPES["StoredEvent"]
_EVENT["properties"]["redactions"]["items"] = _SHAPES["Redaction"]
_PAGE = Paging().get_paginated_response_schema({"type": "array", "items": _EVENT})


class EventList(APIView):
    @extend_schema(
        operation_id="events_list",
        parameters=_PARAMETERS,
        responses={200: OpenApiResponse(_PAGE, "A page of events.")},
    )
    def get(self, request: Request) -> Response:
        """Events, newest first. An empty value matches events without that field."""
        page = page_events(
            cast(Actor, request.auth),
            parse_filter(request.query_params),
            limit=requested_limit(request),
            cursor=request.query_params.get("cursor"),
        )
        cursor = page.next_cursor
        link = cursor and replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": msgspec.to_builtins(page.events), "next": link})
