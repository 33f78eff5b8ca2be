"""The figures behind the Fleet page's probes."""

from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.api import FILTER_PARAMETERS
from ingest.filters import parse_filter
from ingest.probes import MOST_READ, Probed, Record, probed
from sandwatch.probes import RESULTS
from trust.actors import Actor


class ProbeRecordSerializer(serializers.Serializer[Record]):
    fleet = serializers.CharField()
    runner = serializers.CharField()
    name = serializers.CharField()
    result = serializers.ChoiceField(
        RESULTS, source="standing.result", help_text="The latest. A failure stands until a pass."
    )
    inferred = serializers.BooleanField(source="standing.inferred")
    detail = serializers.CharField(source="standing.detail")
    last_at = serializers.DateTimeField()
    counts = serializers.DictField(child=serializers.IntegerField(), help_text="By result.")


class ProbedSerializer(serializers.Serializer[Probed]):
    results = ProbeRecordSerializer(many=True, source="records")
    read_back_to = serializers.DateTimeField(
        allow_null=True, help_text=f"Set if only the newest {MOST_READ:,} events were read."
    )


class EventProbes(APIView):
    @extend_schema(
        operation_id="events_probes", parameters=FILTER_PARAMETERS, responses=ProbedSerializer
    )
    def get(self, request: Request) -> Response:
        """How each probe stands on each runner, among the events that match."""
        found = probed(cast(Actor, request.auth), parse_filter(request.query_params))
        return Response(ProbedSerializer(found).data)
