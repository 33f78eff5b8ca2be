from typing import Any, get_args

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from runbooks.alerts.models import Severity
from runbooks.alerts.requests import SeriesField
from runbooks.detection.coverage import State, coverage
from runbooks.tuning import actions, queries
from runbooks.tuning.models import Preview, Rule, Setting
from trust.api.views import ActorViewSet, validated


class ThresholdSerializer(serializers.Serializer[None]):
    name = serializers.CharField()
    description = serializers.CharField(source="label")
    default = serializers.FloatField()
    minimum = serializers.FloatField()
    maximum = serializers.FloatField()


class CoverageSerializer(serializers.Serializer[None]):
    fleet = serializers.CharField()
    state = serializers.ChoiceField(get_args(State))
    detail = serializers.CharField(help_text="For want of what it is blind.")
    learning_until = serializers.DateTimeField(allow_null=True)


class DetectorSerializer(serializers.Serializer[dict[str, Any]]):
    name = serializers.CharField(source="detector.name")
    signal = serializers.CharField(source="detector.signal")
    summary = serializers.CharField(source="detector.summary")
    needs = serializers.CharField(source="detector.need")
    thresholds = ThresholdSerializer(many=True, source="detector.thresholds")
    limits = serializers.DictField(child=serializers.FloatField())
    enabled = serializers.BooleanField()
    coverage = CoverageSerializer(many=True)


class FleetChoiceSerializer(serializers.Serializer[None]):
    fleet = serializers.CharField(default="", allow_blank=True, help_text="Empty for every fleet.")


class LimitsSerializer(FleetChoiceSerializer):
    limits = serializers.DictField(child=serializers.FloatField(), required=False)


class TuningSerializer(LimitsSerializer):
    enabled = serializers.BooleanField(required=False)
    reason = serializers.CharField(default="", allow_blank=True)


class RuleSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    filter = SeriesField(source="series", help_text='Such as {"tool": ["shell"]}.')
    count = serializers.IntegerField(help_text="Matching events in five minutes.")
    severity = serializers.ChoiceField(Severity.values, default="ticket")


class DetectorPreviewSerializer(serializers.ModelSerializer[Preview]):
    class Meta:
        model = Preview
        exclude = ("claimed_until",)


class DetectorViewSet(ActorViewSet[Any]):
    serializer_class = DetectorSerializer
    queryset = Setting.objects.none()
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    @extend_schema(parameters=[FleetChoiceSerializer])
    def list(self, request: Request) -> Response:
        """Detectors and rules, with their thresholds and what each can see in each fleet."""
        chosen = validated(FleetChoiceSerializer, request.query_params)
        found = queries.list_detectors(self.actor, **chosen)
        return Response({"results": self._shown(*found), "next": None})

    @extend_schema(request=TuningSerializer)
    def partial_update(self, request: Request, name: str) -> Response:
        """Change thresholds, or switch the detector off or on."""
        tuned = actions.tune_detector(self.actor, name, **validated(TuningSerializer, request.data))
        return Response(self._shown(tuned)[0])

    @extend_schema(request=LimitsSerializer, responses={202: DetectorPreviewSerializer})
    @action(detail=True, methods=["post"])
    def preview(self, request: Request, name: str) -> Response:
        """Replay 14 days with other thresholds. Read the preview until it has `finished_at`."""
        asked = actions.preview_detector(
            self.actor, name, **validated(LimitsSerializer, request.data)
        )
        return Response(DetectorPreviewSerializer(asked).data, status=202)

    def _shown(self, *found: queries.Tuned) -> Any:
        states = coverage(self.actor)
        return [
            DetectorSerializer(
                vars(each) | {"coverage": [s for s in states if s.detector == each.detector.name]}
            ).data
            for each in found
        ]


class RuleViewSet(ActorViewSet[Rule]):
    serializer_class = RuleSerializer
    queryset = Rule.objects.none()
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    @extend_schema(responses={201: RuleSerializer})
    def create(self, request: Request) -> Response:
        """Alert on a number of matching events. It is listed as the detector `rule.NAME`."""
        rule = actions.add_rule(self.actor, **validated(RuleSerializer, request.data))
        return Response(
            {
                "name": rule.name,
                "filter": rule.series,
                "count": rule.count,
                "severity": rule.severity,
            },
            status=201,
        )

    def destroy(self, request: Request, name: str) -> Response:
        """Remove a rule."""
        actions.remove_rule(self.actor, name)
        return Response(status=204)


class PreviewViewSet(ActorViewSet[Preview]):
    serializer_class = DetectorPreviewSerializer
    queryset = Preview.objects.none()

    @extend_schema(request=RuleSerializer, responses={202: DetectorPreviewSerializer})
    def create(self, request: Request) -> Response:
        """Replay 14 days through a rule that is not saved."""
        asked = actions.preview_rule(self.actor, **validated(RuleSerializer, request.data))
        return Response(DetectorPreviewSerializer(asked).data, status=202)

    def retrieve(self, request: Request, pk: str) -> Response:
        """How far a preview has come, and what it found."""
        return Response(DetectorPreviewSerializer(queries.get_preview(self.actor, int(pk))).data)
