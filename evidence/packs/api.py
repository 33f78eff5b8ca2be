from typing import Any, cast

import msgspec
from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import APIView

from evidence.packs.actions import download_pack, request_pack
from evidence.packs.changes import Change, list_changes
from evidence.packs.drafts import checked_period
from evidence.packs.models import Pack
from evidence.packs.queries import get_pack, list_packs
from trust.actors import Actor
from trust.api.paging import Paging, requested_limit
from trust.api.views import ActorViewSet, validated

_CHANGE = msgspec.json.schema(Change)["$defs"]["Change"]
_CHANGES = Paging().get_paginated_response_schema({"type": "array", "items": _CHANGE})


class PackSerializer(serializers.ModelSerializer[Pack]):
    class Meta:
        model = Pack
        exclude = ("uid", "attempts", "heard_at")


class NewPackSerializer(serializers.Serializer[None]):
    start = serializers.DateTimeField(required=False)
    end = serializers.DateTimeField(required=False, help_text="The first time to leave out.")
    tenant = serializers.CharField(required=False)
    incident = serializers.IntegerField(required=False, help_text="An alert's id.")
    grant = serializers.IntegerField(required=False, help_text="A grant's id.")
    sample = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        allow_empty=False,
        help_text="Numbers or references from the period's list of changes.",
    )
    events = serializers.BooleanField(default=False, help_text="Include the events.")


class PackViewSet(ActorViewSet[Pack]):
    serializer_class = PackSerializer
    queryset = Pack.objects.none()

    def list(self, request: Request) -> Response:
        """Evidence packs, newest first."""
        return self.paged(list_packs(self.actor))

    def retrieve(self, request: Request, pk: str) -> Response:
        """One pack, with its progress."""
        return Response(PackSerializer(get_pack(self.actor, int(pk))).data)

    @extend_schema(request=NewPackSerializer, responses={202: PackSerializer})
    def create(self, request: Request) -> Response:
        """Ask for a pack of a period, a sample of its changes, an incident or a grant."""
        pack = request_pack(self.actor, **validated(NewPackSerializer, request.data))
        return Response(PackSerializer(pack).data, status=202)

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client that accepts only a zip still gets its errors as JSON."""
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(responses={(200, "application/zip"): bytes})
    @action(detail=True)
    def download(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The zip, once its status is `ready` and until it expires. The download is audited."""
        return download_pack(self.actor, int(pk))


class ChangeFilterSerializer(serializers.Serializer[None]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField(help_text="The first time to leave out.")
    tenant = serializers.CharField(default="")
    limit = serializers.IntegerField(required=False)
    cursor = serializers.IntegerField(min_value=0, default=0)


class ChangeList(APIView):
    @extend_schema(
        operation_id="changes_list",
        parameters=[ChangeFilterSerializer],
        responses={200: OpenApiResponse(_CHANGES, "A page of the list.")},
    )
    def get(self, request: Request) -> Response:
        """A period's deploys, toggles and grants: numbered, and reconciled to the audit log."""
        asked = validated(ChangeFilterSerializer, request.query_params)
        period = checked_period(asked["start"], asked["end"])
        changes = list_changes(cast(Actor, request.auth), *period, asked["tenant"])
        stop = asked["cursor"] + requested_limit(request)
        link = replace_query_param(request.build_absolute_uri(), "cursor", stop)
        results = msgspec.to_builtins(changes[asked["cursor"] : stop])
        return Response({"results": results, "next": link if stop < len(changes) else None})
