from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from evidence.retention.actions import place_hold, release_hold, set_retention
from evidence.retention.models import FEWEST_DAYS, Hold, Retention
from evidence.retention.queries import get_retention, list_holds
from trust.actors import Actor
from trust.api.views import ActorViewSet, validated


class RetentionSerializer(serializers.ModelSerializer[Retention]):
    class Meta:
        model = Retention
        fields = tuple(FEWEST_DAYS)


class RetentionChangeSerializer(serializers.Serializer[None]):
    excerpts = serializers.IntegerField(required=False)
    events = serializers.IntegerField(required=False)
    rollups = serializers.IntegerField(required=False)
    audit = serializers.IntegerField(required=False)
    reason = serializers.CharField(required=False, help_text="Needed to keep less.")


class RetentionView(APIView):
    @extend_schema(responses=RetentionSerializer)
    def get(self, request: Request) -> Response:
        """How many days each kind of data is kept."""
        return Response(RetentionSerializer(get_retention(cast(Actor, request.auth))).data)

    @extend_schema(request=RetentionChangeSerializer, responses=RetentionSerializer)
    def patch(self, request: Request) -> Response:
        """Change some of the periods. Shortening one is an exception for someone else to review."""
        fields = validated(RetentionChangeSerializer, request.data)
        retention = set_retention(cast(Actor, request.auth), **fields)
        return Response(RetentionSerializer(retention).data)


class HoldSerializer(serializers.ModelSerializer[Hold]):
    class Meta:
        model = Hold
        fields = "__all__"


class NewHoldSerializer(serializers.Serializer[None]):
    reason = serializers.CharField()
    tenant = serializers.CharField(required=False, help_text="Every tenant if left out.")
    start = serializers.DateTimeField(required=False)
    end = serializers.DateTimeField(required=False)


class ReleaseSerializer(serializers.Serializer[None]):
    reason = serializers.CharField()


class HoldViewSet(ActorViewSet[Hold]):
    serializer_class = HoldSerializer
    queryset = Hold.objects.none()

    def list(self, request: Request) -> Response:
        """Legal holds, newest first."""
        return self.paged(list_holds(self.actor))

    @extend_schema(request=NewHoldSerializer, responses={201: HoldSerializer})
    def create(self, request: Request) -> Response:
        """Stop the expiry of everything of a tenant, of a period, or of both."""
        hold = place_hold(self.actor, **validated(NewHoldSerializer, request.data))
        return Response(HoldSerializer(hold).data, status=201)

    @extend_schema(request=ReleaseSerializer)
    @action(detail=True, methods=["post"])
    def release(self, request: Request, pk: str) -> Response:
        """Let what it covers expire. This is an exception for someone else to review."""
        hold = release_hold(self.actor, int(pk), **validated(ReleaseSerializer, request.data))
        return Response(HoldSerializer(hold).data)
