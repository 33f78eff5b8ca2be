"""What the API takes to list, open and change alerts."""

from typing import Any

from rest_framework import serializers

from runbooks.alerts import actions, bulk
from runbooks.alerts.models import Alert

_LARGEST_ID = 2**63 - 1


class SeriesField(serializers.DictField):
    """Selects events as the Events page's address does."""

    child = serializers.ListField(child=serializers.CharField(allow_blank=True))

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict):
            data = {name: [v] if isinstance(v, str) else v for name, v in data.items()}
        return super().to_internal_value(data)


class AlertFilterSerializer(serializers.Serializer[None]):
    status = serializers.ListField(
        child=serializers.ChoiceField(Alert.Status.values), required=False
    )
    signal = serializers.CharField(required=False)
    severity = serializers.ChoiceField(Alert.Severity.values, required=False)
    owner = serializers.CharField(required=False)


class NewAlertSerializer(serializers.Serializer[None]):
    title = serializers.CharField()
    severity = serializers.ChoiceField(Alert.Severity.values, default="ticket")
    filter = SeriesField(default=dict, help_text='Such as {"tool": ["shell"]}.')
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()


class ContainSerializer(serializers.Serializer[None]):
    target = serializers.CharField(default="", help_text="409 if another is suggested by now.")
    confirmed = serializers.BooleanField(default=False, help_text="For a kind that asks.")


class NothingSerializer(serializers.Serializer[None]):
    pass


class AssignSerializer(serializers.Serializer[None]):
    owner = serializers.CharField(allow_blank=True)


class NoteSerializer(serializers.Serializer[None]):
    note = serializers.CharField()


class SnoozeSerializer(serializers.Serializer[None]):
    until = serializers.DateTimeField()


class EscalateSerializer(serializers.Serializer[None]):
    reason = serializers.ChoiceField(Alert.Escalation.values)
    note = serializers.CharField(default="", allow_blank=True)


class MergeSerializer(serializers.Serializer[None]):
    into = serializers.IntegerField(min_value=1, max_value=_LARGEST_ID)


class ResolveSerializer(serializers.Serializer[None]):
    resolution = serializers.ChoiceField([choice.value for choice in actions.RESOLUTIONS])
    note = serializers.CharField(default="", allow_blank=True)


class BulkSerializer(serializers.Serializer[None]):
    action = serializers.ChoiceField(list(bulk.ACTIONS))
    ids = serializers.ListField(child=serializers.IntegerField(min_value=1, max_value=_LARGEST_ID))
    terms = serializers.DictField(default=dict, help_text="What the action's own route takes.")


TERMS: dict[str, type[serializers.Serializer[None]]] = {
    "acknowledge": NothingSerializer,
    "assign": AssignSerializer,
    "note": NoteSerializer,
    "snooze": SnoozeSerializer,
    "wake": NothingSerializer,
    "escalate": EscalateSerializer,
    "merge": MergeSerializer,
    "resolve": ResolveSerializer,
}
