from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from trust.api.views import ActorViewSet, validated
from trust.audit.models import AuditEntry
from trust.audit.queries import audit_entries


class AuditEntrySerializer(serializers.ModelSerializer[AuditEntry]):
    details = serializers.DictField()

    class Meta:
        model = AuditEntry
        fields = ("id", "time", "tenant", "actor", "action", "target", "details", "leaf", "chain")


class AuditFilterSerializer(serializers.Serializer[None]):
    actor = serializers.CharField(required=False)
    action = serializers.CharField(
        required=False,
        help_text="`toggle.set`, or all of `toggle`. Seals are listed only for `seal`.",
    )


class AuditViewSet(ActorViewSet[AuditEntry]):
    serializer_class = AuditEntrySerializer
    queryset = AuditEntry.objects.none()

    @extend_schema(parameters=[AuditFilterSerializer])
    def list(self, request: Request) -> Response:
        """Who did what, newest first."""
        filters = validated(AuditFilterSerializer, request.query_params)
        return self.paged(audit_entries(self.actor, **filters))
