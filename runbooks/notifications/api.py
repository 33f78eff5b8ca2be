from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from runbooks.notifications.actions import add_webhook, remove_channel
from runbooks.notifications.models import Channel
from runbooks.notifications.queries import list_channels
from trust.api.views import ActorViewSet, validated


class ChannelSerializer(serializers.ModelSerializer[Channel]):
    class Meta:
        model = Channel
        fields = ("name", "host", "created_at", "last_delivered_at", "last_error")


class NewChannelSerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    url = serializers.CharField(write_only=True)
    secret = serializers.CharField(read_only=True, help_text="Signs the messages. Shown this once.")


class ChannelViewSet(ActorViewSet[Channel]):
    serializer_class = ChannelSerializer
    queryset = Channel.objects.none()
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    def list(self, request: Request) -> Response:
        """Where alerts are sent, and how the latest attempt went."""
        return self.paged(list_channels(self.actor))

    @extend_schema(request=NewChannelSerializer, responses={201: NewChannelSerializer})
    def create(self, request: Request) -> Response:
        """Send alerts to a webhook."""
        channel, secret = add_webhook(self.actor, **validated(NewChannelSerializer, request.data))
        return Response({"name": channel.name, "secret": secret}, status=201)

    def destroy(self, request: Request, name: str) -> Response:
        """Stop sending to a channel."""
        remove_channel(self.actor, name)
        return Response(status=204)
