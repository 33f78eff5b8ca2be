from typing import Any

from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.senders.models import Sender
from ingest.senders.traffic import Traffic, list_traffic
from ingest.store.interface import Tally
from trust.api.views import ActorViewSet


class TallySerializer(serializers.Serializer[Tally]):
    outcome = serializers.CharField(help_text="`skipped`, `rejected` or `refused`.")
    cause = serializers.CharField()
    count = serializers.IntegerField()
    last_seen = serializers.DateTimeField(source="time")


class TrafficSerializer(serializers.Serializer[Traffic]):
    sender = serializers.CharField()
    sources = serializers.ListField(child=serializers.CharField())
    accepted = serializers.IntegerField()
    skipped = serializers.IntegerField()
    rejected = serializers.IntegerField()
    refused = serializers.IntegerField(help_text="Whole requests, where the others are records.")
    last_seen = serializers.DateTimeField()
    last_accepted = serializers.DateTimeField(allow_null=True)
    causes = TallySerializer(many=True)


class SenderViewSet(ActorViewSet[Any]):
    serializer_class = TrafficSerializer
    queryset = Sender.objects.none()

    def list(self, request: Request) -> Response:
        """What became of each sender's records, most recently seen first."""
        results = [TrafficSerializer(traffic).data for traffic in list_traffic(self.actor)]
        return Response({"results": results, "next": None})
