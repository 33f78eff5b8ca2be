"""Channels as the API takes and shows them."""

from typing import Any

from rest_framework import serializers

from runbooks.notifications.kinds.registry import KINDS
from runbooks.notifications.models import Channel, Notification
from runbooks.notifications.routing import ROUTING_FIELDS

OPTIONS = {option.name for kind in KINDS.values() for option in kind.options}


def _names(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=False, help_text=help_text)


class RoutingSerializer(serializers.Serializer[Any]):
    topics = _names("Of `alerts`, `approvals`, `reviews` and `checkpoints`; empty for all.")
    tenants = _names("Empty for all.")
    severities = _names("Of `page` and `ticket`; empty for both.")
    signals = _names("Empty for all.")
    after_minutes = serializers.IntegerField(
        required=False, help_text="Tell it only of alerts unacknowledged for so long."
    )


class ChannelSerializer(RoutingSerializer, serializers.ModelSerializer[Channel]):
    state = serializers.CharField(help_text="`untried`, `working`, `failing` or `gone`.")
    waiting = serializers.IntegerField(help_text="Messages in the outbox.")

    class Meta:
        model = Channel
        fields = (
            *("name", "kind", "host", "options", *ROUTING_FIELDS, "created_at", "state", "waiting"),
            *("last_delivered_at", "last_error", "failing_since", "paused_until"),
        )


class SavedChannelSerializer(ChannelSerializer):
    secret = serializers.CharField(required=False, help_text="Signs a webhook. Shown this once.")

    class Meta:
        model = Channel
        fields = (*ChannelSerializer.Meta.fields, "secret")


class ChannelChangeSerializer(RoutingSerializer):
    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        for name in sorted(OPTIONS):
            kinds = [kind.name for kind in KINDS.values() if name in (o.name for o in kind.options)]
            fields[name] = serializers.CharField(
                required=False, help_text=f"For {', '.join(kinds)}."
            )
        return fields


class NewChannelSerializer(ChannelChangeSerializer):
    name = serializers.CharField()
    kind = serializers.CharField(default="webhook", help_text=f"One of {', '.join(KINDS)}.")


class TrialSerializer(serializers.Serializer[Any]):
    delivered = serializers.BooleanField()
    error = serializers.CharField()


class MessageSerializer(serializers.ModelSerializer[Notification]):
    type = serializers.CharField(source="message.type")
    heading = serializers.CharField(source="message.heading")
    state = serializers.CharField(help_text="`waiting`, `delivered` or `abandoned`.")

    class Meta:
        model = Notification
        exclude = ("channel", "body")


class HeartbeatSerializer(serializers.Serializer[Any]):
    state = serializers.CharField(help_text="`off`, `untried`, `working` or `failing`.")
    host = serializers.CharField()
    sent_at = serializers.DateTimeField(allow_null=True)
    error = serializers.CharField()
