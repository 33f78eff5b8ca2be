from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from fleet.runners.actions import retire_runner
from fleet.runners.models import Runner
from fleet.runners.queries import RunnerSummary, Status, list_runners
from trust.actors import DEFAULT_FLEET
from trust.api.paging import requested_limit
from trust.api.views import ActorViewSet, validated


class RunnerSerializer(serializers.Serializer[RunnerSummary]):
    name = serializers.CharField()
    fleet = serializers.CharField()
    status = serializers.ChoiceField(list(Status))
    ephemeral = serializers.BooleanField()
    confirmed_revision = serializers.IntegerField(allow_null=True)
    desired_revision = serializers.IntegerField(allow_null=True)
    error = serializers.CharField()
    enforces = serializers.ListField(child=serializers.CharField(), help_text="Kinds of toggle.")
    bundle_parts = serializers.ListField(child=serializers.CharField(), help_text="Those enforced.")
    not_enforcing = serializers.BooleanField(help_text="It broke a toggle that it had confirmed.")
    dropped = serializers.IntegerField(help_text="Events that it says it had to drop.")
    missing = serializers.IntegerField(
        source="stream.gaps", allow_null=True, help_text="Gaps in `seq`, lately; null without it."
    )
    skew_seconds = serializers.FloatField(
        source="stream.skew_seconds",
        allow_null=True,
        help_text="How far its latest events were stamped ahead of their arrival.",
    )
    last_seen = serializers.DateTimeField()


class RetirementSerializer(serializers.Serializer[None]):
    fleet = serializers.CharField(default=DEFAULT_FLEET)
    name = serializers.CharField()
    reason = serializers.CharField(default="", allow_blank=True)


class RunnerFilterSerializer(serializers.Serializer[None]):
    fleet = serializers.CharField(required=False)
    status = serializers.ChoiceField(list(Status), required=False)


class RunnerViewSet(ActorViewSet[Runner]):
    queryset = Runner.objects.none()

    @extend_schema(parameters=[RunnerFilterSerializer], responses=RunnerSerializer(many=True))
    def list(self, request: Request) -> Response:
        """Runners, by fleet and name."""
        filters = validated(RunnerFilterSerializer, request.query_params)
        limit = requested_limit(request)
        # A fleet's name holds no slash.
        after = request.query_params.get("cursor", "").partition("/")[::2]
        runners = [
            runner
            for runner in list_runners(self.actor)
            if (runner.fleet, runner.name) > after
            and all(getattr(runner, name) == value for name, value in filters.items())
        ]
        page, link = runners[:limit], None
        if len(runners) > limit:
            cursor = f"{page[-1].fleet}/{page[-1].name}"
            link = replace_query_param(request.build_absolute_uri(), "cursor", cursor)
        return Response({"results": [RunnerSerializer(row).data for row in page], "next": link})

    @extend_schema(request=RetirementSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def retire(self, request: Request) -> Response:
        """Stop waiting for a runner that is gone."""
        retire_runner(self.actor, **validated(RetirementSerializer, request.data))
        return Response(status=204)
