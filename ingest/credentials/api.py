from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.credentials import actions
from ingest.credentials.entries import Entry
from ingest.credentials.models import Credential, Sighting
from ingest.credentials.queries import get_entry, list_credentials
from sandwatch.redaction.fingerprints import FINGERPRINT
from trust.api.views import ActorViewSet, validated


class SightingSerializer(serializers.ModelSerializer[Sighting]):
    class Meta:
        model = Sighting
        exclude = ("id", "credential")


class CredentialSerializer(serializers.Serializer[Any]):
    fingerprint = serializers.CharField(source="credential.fingerprint")
    kind = serializers.CharField(source="credential.kind")
    name = serializers.CharField(source="credential.name")
    title = serializers.CharField()
    state = serializers.ChoiceField(Credential.State.values, source="credential.state")
    state_at = serializers.DateTimeField(source="credential.state_at")
    state_by = serializers.CharField()
    state_note = serializers.CharField()
    advice = serializers.CharField(help_text="How to rotate a credential of this kind.")
    locators = serializers.ListField(child=serializers.CharField())
    left = serializers.BooleanField(help_text="It was in traffic that was allowed to leave.")
    events = serializers.IntegerField()
    first_seen_at = serializers.DateTimeField(allow_null=True)
    last_seen_at = serializers.DateTimeField(allow_null=True)
    sightings = SightingSerializer(many=True, help_text="One for each of your tenants.")


class CredentialFilterSerializer(serializers.Serializer[None]):
    state = serializers.ListField(
        child=serializers.ChoiceField(Credential.State.values), required=False
    )
    kind = serializers.CharField(required=False)
    left = serializers.BooleanField(allow_null=True, default=None)


class CredentialStateSerializer(serializers.Serializer[None]):
    state = serializers.ChoiceField([state.value for state in actions.SETTABLE])
    note = serializers.CharField(default="", allow_blank=True)


class CredentialNameSerializer(serializers.Serializer[None]):
    name = serializers.CharField(allow_blank=True, help_text="Empty takes the name away.")
    fingerprint = serializers.CharField(required=False)
    value = serializers.CharField(required=False, help_text="In place of `fingerprint`; not kept.")


class SuspectValueSerializer(serializers.Serializer[None]):
    value = serializers.CharField(help_text="Not kept.")


class LookupSerializer(serializers.Serializer[actions.Lookup]):
    fingerprint = serializers.CharField()
    seen = serializers.BooleanField()
    credential = CredentialSerializer(source="entry", allow_null=True)


class CredentialViewSet(ActorViewSet[Credential]):
    serializer_class = CredentialSerializer
    queryset = Credential.objects.none()
    lookup_field = "fingerprint"
    lookup_value_regex = FINGERPRINT

    def paged(self, rows: QuerySet[Credential]) -> Response:
        entries = map(Entry.of, self.paginate_queryset(rows) or [])
        return self.get_paginated_response([CredentialSerializer(each).data for each in entries])

    @extend_schema(parameters=[CredentialFilterSerializer])
    def list(self, request: Request) -> Response:
        """The register of leaked credentials, newest first."""
        filters = validated(CredentialFilterSerializer, request.query_params)
        return self.paged(list_credentials(self.actor, **filters))

    def retrieve(self, request: Request, fingerprint: str) -> Response:
        """One credential, and where it was seen."""
        return Response(CredentialSerializer(get_entry(self.actor, fingerprint)).data)

    @extend_schema(request=CredentialNameSerializer, responses={200: CredentialSerializer})
    def create(self, request: Request) -> Response:
        """Name a credential, whether or not it has been seen."""
        naming = validated(CredentialNameSerializer, request.data)
        return Response(CredentialSerializer(actions.name_credential(self.actor, **naming)).data)

    @extend_schema(request=CredentialStateSerializer)
    @action(detail=True, methods=["post"])
    def state(self, request: Request, fingerprint: str) -> Response:
        """Set the state. The credential's alert follows within seconds."""
        change = validated(CredentialStateSerializer, request.data)
        entry = actions.set_state(self.actor, fingerprint, **change)
        return Response(CredentialSerializer(entry).data)

    @extend_schema(request=SuspectValueSerializer, responses=LookupSerializer)
    @action(detail=False, methods=["post"])
    def lookup(self, request: Request) -> Response:
        """Learn whether a value was ever seen. Only its fingerprint is audited."""
        suspect = validated(SuspectValueSerializer, request.data)
        return Response(LookupSerializer(actions.look_up(self.actor, **suspect)).data)
