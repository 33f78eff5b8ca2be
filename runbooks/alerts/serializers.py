"""An alert as the API and webhooks show it."""

from django.conf import settings
from rest_framework import serializers

from runbooks.alerts.models import Alert


class AlertSerializer(serializers.ModelSerializer[Alert]):
    url = serializers.SerializerMethodField()

    class Meta:
        model = Alert
        exclude = ("key",)

    def get_url(self, alert: Alert) -> str:
        return f"{settings.PUBLIC_URL}{alert.path}"
