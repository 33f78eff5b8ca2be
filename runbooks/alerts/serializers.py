"""An alert as the API and webhooks show it."""

from django.conf import settings
from rest_framework import serializers

from runbooks.alerts.models import Alert, TimelineEntry


class AlertSerializer(serializers.ModelSerializer[Alert]):
    url = serializers.SerializerMethodField()
    suggested_toggle = serializers.DictField(child=serializers.CharField(), allow_null=True)

    class Meta:
        model = Alert
        exclude = ("key",)

    def get_url(self, alert: Alert) -> str:
        return f"{settings.PUBLIC_URL}{alert.path}"


class TimelineEntrySerializer(serializers.ModelSerializer[TimelineEntry]):
    class Meta:
        model = TimelineEntry
        fields = ("time", "actor", "kind", "text")


class AlertDetailSerializer(AlertSerializer):
    timeline = TimelineEntrySerializer(many=True)
