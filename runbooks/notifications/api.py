from dataclasses import replace
from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from runbooks.notifications import serializers
from runbooks.notifications.actions import add_channel, change_channel, remove_channel, try_channel
from runbooks.notifications.models import Channel
from runbooks.notifications.queries import (
    get_channel,
    heartbeat_status,
    list_channels,
    list_messages,
)
from runbooks.notifications.routing import Routing, routing_of
from trust.actors import Actor
from trust.api.views import ActorViewSet, validated


class ChannelViewSet(ActorViewSet[Channel]):
    serializer_class = serializers.ChannelSerializer
    queryset = Channel.objects.none()
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    def list(self, request: Request) -> Response:
        """Where notifications go, and how the latest attempt went."""
        return self.paged(list_channels(self.actor))

    def retrieve(self, request: Request, name: str) -> Response:
        """One channel."""
        return Response(self._shown(name))

    @extend_schema(
        request=serializers.NewChannelSerializer,
        responses={201: serializers.SavedChannelSerializer},
    )
    def create(self, request: Request) -> Response:
        """Add a channel."""
        given = validated(serializers.NewChannelSerializer, request.data)
        name, kind, options = given.pop("name"), given.pop("kind"), _take_options(given)
        _, secret = add_channel(self.actor, name, kind, options, Routing(**given))
        return Response(self._shown(name, secret), status=201)

    @extend_schema(
        request=serializers.ChannelChangeSerializer, responses=serializers.SavedChannelSerializer
    )
    def partial_update(self, request: Request, name: str) -> Response:
        """Change its routing, or all of its options. A webhook's new URL gets a new secret."""
        given = validated(serializers.ChannelChangeSerializer, request.data)
        options = _take_options(given)
        routing = replace(routing_of(get_channel(self.actor, name)), **given)
        return Response(self._shown(name, change_channel(self.actor, name, routing, options)[1]))

    def destroy(self, request: Request, name: str) -> Response:
        """Stop sending to a channel."""
        remove_channel(self.actor, name)
        return Response(status=204)

    @extend_schema(request=None, responses=serializers.TrialSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        """Send a test now, and say how it went."""
        error = try_channel(self.actor, name)
        return Response({"delivered": not error, "error": error})

    @extend_schema(responses=serializers.MessageSerializer(many=True))
    @action(detail=True, serializer_class=serializers.MessageSerializer)
    def messages(self, request: Request, name: str) -> Response:
        """What waits for it, and what was sent or given up in the last 30 days."""
        return self.paged(cast(Any, list_messages(self.actor, name)))

    def _shown(self, name: str, secret: str = "") -> dict[str, Any]:
        shown = dict(serializers.ChannelSerializer(get_channel(self.actor, name)).data)
        return shown | {"secret": secret} if secret else shown


class HeartbeatView(APIView):
    @extend_schema(responses=serializers.HeartbeatSerializer)
    def get(self, request: Request) -> Response:
        """How the latest heartbeat went."""
        status = heartbeat_status(cast(Actor, request.auth))
        return Response(serializers.HeartbeatSerializer(status).data)


def _take_options(given: dict[str, Any]) -> dict[str, str]:
    return {name: given.pop(name) for name in serializers.OPTIONS & given.keys()}
