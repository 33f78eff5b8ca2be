"""The figures behind the signal pages."""

from dataclasses import asdict
from datetime import timedelta
from typing import cast, get_args

from drf_spectacular.utils import OpenApiParameter, extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from ingest.api import FILTER_PARAMETERS
from ingest.destinations.queries import Domain, list_domains
from ingest.filters import parse_filter, without
from ingest.hosts import Place
from ingest.queries import aggregate_events
from ingest.sequences import SAMPLE_SIZE, tool_sequences
from ingest.store.interface import OVERFLOW, Filter
from trust.actors import Actor
from trust.errors import Invalid

_MOST_BUCKETS = 2000
_MOST_FIELDS = 4
_MOST_GROUPS = 20_000


class TotalsSerializer(serializers.Serializer[None]):
    group = serializers.DictField(
        child=serializers.CharField(),
        help_text=f"`{OVERFLOW}` stands for the values of a bucket that had too many.",
    )
    bucket = serializers.DateTimeField(allow_null=True)
    events = serializers.IntegerField()
    allowed = serializers.IntegerField()
    denied = serializers.IntegerField()
    deny_rate = serializers.FloatField(allow_null=True, help_text="Null if nothing was decided.")
    bytes_out = serializers.IntegerField()
    bytes_in = serializers.IntegerField()


class TransitionSerializer(serializers.Serializer[None]):
    first = serializers.CharField()
    then = serializers.CharField()
    count = serializers.IntegerField()
    share = serializers.FloatField(help_text="Of all the calls that followed `first`.")
    sessions = serializers.IntegerField()
    tenant = serializers.CharField(help_text="With `session` and `time`: where it was last seen.")
    session = serializers.CharField()
    time = serializers.DateTimeField()


class SequencesSerializer(serializers.Serializer[None]):
    transitions = TransitionSerializer(many=True)
    calls = serializers.IntegerField(help_text=f"How many were read: up to {SAMPLE_SIZE:,}.")
    complete = serializers.BooleanField(help_text="False if older calls match too.")


class DomainSerializer(serializers.Serializer[Domain]):
    name = serializers.CharField(help_text="A registrable domain, or an address.")
    destinations = serializers.ListField(child=serializers.CharField())
    place = serializers.ChoiceField(get_args(Place), allow_null=True)
    first_seen_at = serializers.DateTimeField(allow_null=True)
    events = serializers.IntegerField(source="totals.events")
    denied = serializers.IntegerField(source="totals.denied")
    bytes_out = serializers.IntegerField(source="totals.bytes_out", help_text="Unless denied.")
    bytes_in = serializers.IntegerField(source="totals.bytes_in")


class EventDestinations(APIView):
    @extend_schema(
        operation_id="events_destinations",
        parameters=FILTER_PARAMETERS,
        responses=inline_serializer("Domains", {"results": DomainSerializer(many=True)}),
    )
    def get(self, request: Request) -> Response:
        """Where the matching events went, by domain, with the most bytes sent first."""
        domains = list_domains(cast(Actor, request.auth), parse_filter(request.query_params))
        return Response(
            {"results": [DomainSerializer(each).data for each in domains[:_MOST_GROUPS]]}
        )


class EventTotals(APIView):
    @extend_schema(
        operation_id="events_totals",
        parameters=[
            OpenApiParameter("group_by", many=True, description="Event fields to split by."),
            OpenApiParameter("bucket", int, description="Seconds to split time by."),
            *FILTER_PARAMETERS,
        ],
        responses=inline_serializer("EventTotals", {"results": TotalsSerializer(many=True)}),
    )
    def get(self, request: Request) -> Response:
        """Exact counts and bytes between `from` and `to`. Empty groups are left out."""
        query = request.query_params
        where, fields = (
            parse_filter(without(query, "group_by", "bucket")),
            query.getlist("group_by"),
        )
        if len(fields) > _MOST_FIELDS:
            raise Invalid(f"Group by at most {_MOST_FIELDS} fields.")
        bucket = _bucket(query.get("bucket", ""), where)
        groups = aggregate_events(cast(Actor, request.auth), where, group_by=fields, bucket=bucket)
        if len(groups) > _MOST_GROUPS:
            raise Invalid(f"That makes over {_MOST_GROUPS:,} groups; narrow the filter.")
        results = [
            {
                "group": dict(zip(fields, group.key, strict=True)),
                "bucket": group.bucket,
                "deny_rate": group.totals.deny_rate,
                **asdict(group.totals),
            }
            for group in groups
        ]
        return Response({"results": results})


class ToolSequences(APIView):
    @extend_schema(
        operation_id="events_sequences", parameters=FILTER_PARAMETERS, responses=SequencesSerializer
    )
    def get(self, request: Request) -> Response:
        """Which tool followed which within a session, among the newest calls that match."""
        where = parse_filter(request.query_params)
        return Response(asdict(tool_sequences(cast(Actor, request.auth), where)))


def _bucket(seconds: str, where: Filter) -> timedelta | None:
    if not (where.start and where.end):
        raise Invalid("Totals need both `from` and `to`.")
    if not seconds:
        return None
    if not (seconds.isascii() and seconds.isdecimal() and len(seconds) < 10 and int(seconds)):
        raise Invalid("`bucket` is a whole number of seconds.")
    bucket = timedelta(seconds=int(seconds))
    if (where.end - where.start) / bucket > _MOST_BUCKETS:
        raise Invalid(f"That makes over {_MOST_BUCKETS:,} buckets; choose a longer `bucket`.")
    return bucket
