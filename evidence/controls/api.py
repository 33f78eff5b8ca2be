from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evidence.controls.actions import describe_control
from evidence.controls.models import ControlTerms
from evidence.controls.proof import Evidence, State
from evidence.controls.queries import list_controls
from trust.api.views import ActorViewSet, validated


class ControlEvidenceSerializer(serializers.Serializer[Evidence]):
    state = serializers.ChoiceField(State.values)
    metric = serializers.CharField()
    count = serializers.IntegerField(allow_null=True, help_text="Null if it was not measured.")
    among = serializers.IntegerField(allow_null=True)
    wanting = serializers.CharField(help_text="Why it was not measured.")
    latest = serializers.CharField()
    latest_at = serializers.DateTimeField(allow_null=True)
    path = serializers.CharField()
    faults = serializers.ListField(child=serializers.CharField())


class ControlSerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    name = serializers.CharField(source="label")
    owner = serializers.CharField(help_text="Empty if it has none.")
    gate = serializers.CharField()
    rollback = serializers.CharField()
    exception_path = serializers.CharField()
    evidence_days = serializers.IntegerField()
    evidence = ControlEvidenceSerializer()
    not_enforced_in = serializers.ListField(child=serializers.CharField())


class ControlTermsSerializer(serializers.Serializer[None]):
    owner = serializers.CharField(required=False, allow_blank=True)
    gate = serializers.CharField(required=False, allow_blank=True)
    rollback = serializers.CharField(required=False, allow_blank=True)
    exception_path = serializers.CharField(required=False, allow_blank=True)
    evidence_days = serializers.IntegerField(required=False)


class ControlViewSet(ActorViewSet[ControlTerms]):
    serializer_class = ControlSerializer
    queryset = ControlTerms.objects.none()
    lookup_value_regex = "[a-z_]+"

    def list(self, request: Request) -> Response:
        """The register: each boundary, its owner, and the evidence that it is enforced."""
        results = [ControlSerializer(each).data for each in list_controls(self.actor)]
        return Response({"results": results, "next": None})

    @extend_schema(request=ControlTermsSerializer)
    def partial_update(self, request: Request, pk: str) -> Response:
        """Name a control's owner, or reword it. An empty text restores the default."""
        describe_control(self.actor, pk, **validated(ControlTermsSerializer, request.data))
        control = next(each for each in list_controls(self.actor) if each.key == pk)
        return Response(ControlSerializer(control).data)
