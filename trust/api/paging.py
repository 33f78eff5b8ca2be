"""Lists answer `{"results", "next"}`, newest first, and stay stable while rows are added."""

import re
from typing import Any

from rest_framework.pagination import Cursor, CursorPagination
from rest_framework.request import Request
from rest_framework.response import Response

from trust.errors import Invalid

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000


def requested_limit(request: Request) -> int:
    limit = request.query_params.get("limit", str(DEFAULT_LIMIT))
    if not (limit.isdecimal() and len(limit) < 10 and int(limit) > 0):
        raise Invalid(f"limit is a whole number from 1 to {MAX_LIMIT}.")
    return min(int(limit), MAX_LIMIT)


class Paging(CursorPagination):
    ordering = "-id"
    page_size_query_param = "limit"

    def get_page_size(self, request: Request) -> int:
        return requested_limit(request)

    def decode_cursor(self, request: Request) -> Cursor | None:
        cursor = super().decode_cursor(request)
        if cursor and not re.fullmatch(r"[0-9]{1,18}", str(cursor.position or 0)):
            raise Invalid("The cursor is not one that this server gave out.")
        return cursor

    def get_paginated_response(self, data: Any) -> Response:
        return Response({"results": data, "next": self.get_next_link()})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "required": ["results", "next"],
            "properties": {
                "results": schema,
                "next": {"type": ["string", "null"], "format": "uri"},
            },
        }
