from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.toggles.api import ToggleSerializer
from runbooks.alerts import actions
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import get_alert, list_alerts
from runbooks.alerts.serializers import AlertDetailSerializer, AlertSerializer
from trust.api.views import ActorViewSet, validated


class AlertFilterSerializer(serializers.Serializer[None]):
    status = serializers.ListField(
        child=serializers.ChoiceField(Alert.Status.values), required=False
    )
    signal = serializers.CharField(required=False)
    severity = serializers.ChoiceField(Alert.Severity.values, required=False)


class ContainSerializer(serializers.Serializer[None]):
    target = serializers.CharField(default="", help_text="409 if another is suggested by now.")


class ResolveSerializer(serializers.Serializer[None]):
    resolution = serializers.ChoiceField([choice.value for choice in actions.RESOLUTIONS])
    note = serializers.CharField(default="", allow_blank=True)


class AlertViewSet(ActorViewSet[Alert]):
    serializer_class = AlertSerializer
    queryset = Alert.objects.none()

    @extend_schema(parameters=[AlertFilterSerializer])
    def list(self, request: Request) -> Response:
        """Alerts, newest first."""
        filters = validated(AlertFilterSerializer, request.query_params)
        return self.paged(list_alerts(self.actor, **filters))

    @extend_schema(responses=AlertDetailSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """One alert, with its timeline."""
        return Response(AlertDetailSerializer(get_alert(self.actor, int(pk))).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def acknowledge(self, request: Request, pk: str) -> Response:
        """Become the alert's owner."""
        return Response(AlertSerializer(actions.acknowledge(self.actor, int(pk))).data)

    @extend_schema(
        request=ContainSerializer, responses={200: ToggleSerializer, 201: ToggleSerializer}
    )
    @action(detail=True, methods=["post"])
    def contain(self, request: Request, pk: str) -> Response:
        """Set the alert's suggested toggle; 200 if it is in force already."""
        shown = validated(ContainSerializer, request.data)
        toggle, created = actions.contain(self.actor, int(pk), **shown)
        return Response(ToggleSerializer(toggle).data, status=201 if created else 200)

    @extend_schema(request=ResolveSerializer)
    @action(detail=True, methods=["post"])
    def resolve(self, request: Request, pk: str) -> Response:
        """Close the alert. Its toggles stay in force."""
        outcome = validated(ResolveSerializer, request.data)
        return Response(AlertSerializer(actions.resolve(self.actor, int(pk), **outcome)).data)
