"""The base of REST views, which parse a request and hand it to an action or a query."""

from collections.abc import Mapping
from typing import Any, TypeVar, cast

from django.db.models import Model, QuerySet
from rest_framework.response import Response
from rest_framework.serializers import Serializer
from rest_framework.viewsets import GenericViewSet

from trust.actors import Actor
from trust.errors import Invalid

Row = TypeVar("Row", bound=Model)


class ActorViewSet(GenericViewSet[Row]):
    lookup_value_regex = r"[0-9]{1,18}"

    @property
    def actor(self) -> Actor:
        return cast(Actor, self.request.auth)

    def paged(self, rows: QuerySet[Row]) -> Response:
        page = self.paginate_queryset(rows)
        return self.get_paginated_response(self.get_serializer(page, many=True).data)


def validated(shape: type[Serializer[None]], data: Any) -> dict[str, Any]:
    """An unknown name is an error: a misspelt limit would otherwise widen what the caller asked."""
    serializer = shape(data=data)
    if isinstance(data, Mapping) and set(data) - {*serializer.fields, "limit", "cursor"}:
        raise Invalid(f"Unknown field; the known ones are {', '.join(serializer.fields)}.")
    serializer.is_valid(raise_exception=True)
    return dict(serializer.validated_data)
