"""An alert as the API and webhooks show it."""

from django.conf import settings
from rest_framework import serializers

from runbooks.alerts.models import Alert, FindingRecord, TimelineEntry


class AlertSerializer(serializers.ModelSerializer[Alert]):
    url = serializers.SerializerMethodField()

    class Meta:
        model = Alert
        exclude = ("key",)

    def get_url(self, alert: Alert) -> str:
        return f"{settings.PUBLIC_URL}{alert.path}"


class FindingSerializer(serializers.ModelSerializer[FindingRecord]):
    class Meta:
        model = FindingRecord
        exclude = ("id", "key", "alert", "open", "adds", "peak", "assessed_at")


class TimelineEntrySerializer(serializers.ModelSerializer[TimelineEntry]):
    class Meta:
        model = TimelineEntry
        fields = ("time", "actor", "kind", "text")


class AlertDetailSerializer(AlertSerializer):
    findings = FindingSerializer(many=True)
    timeline = TimelineEntrySerializer(many=True)
