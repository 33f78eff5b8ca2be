from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from ingest.mappings import actions, queries
from ingest.mappings.models import FieldMapping
from ingest.previews import as_sent
from trust.api.views import ActorViewSet, validated


class MappingSerializer(serializers.ModelSerializer[FieldMapping]):
    class Meta:
        model = FieldMapping
        fields = ("name", "text", "source", "saved_by", "saved_at")


class MappingTextSerializer(serializers.Serializer[None]):
    text = serializers.CharField(trim_whitespace=False, help_text="The mapping, in YAML.")


class MappingTrialSerializer(MappingTextSerializer):
    samples = serializers.CharField(help_text="Records as a sender would send them.")


class RejectedLineSerializer(serializers.Serializer[None]):
    line = serializers.IntegerField()
    error = serializers.CharField()


class MappingPreviewSerializer(serializers.Serializer[dict[str, object]]):
    events = serializers.ListField(child=serializers.JSONField(), help_text="Redacted.")
    rejected = RejectedLineSerializer(many=True)
    skipped_for = serializers.DictField(child=serializers.IntegerField())
    notes = serializers.ListField(child=serializers.CharField())


class MappingViewSet(ActorViewSet[FieldMapping]):
    serializer_class = MappingSerializer
    queryset = FieldMapping.objects.none()
    lookup_field = "name"
    lookup_value_regex = "[^/]+"

    def list(self, request: Request) -> Response:
        """List the field mappings."""
        results = MappingSerializer(queries.list_mappings(self.actor), many=True).data
        return Response({"results": results, "next": None})

    def retrieve(self, request: Request, name: str) -> Response:
        """Show a field mapping."""
        return Response(MappingSerializer(queries.get_mapping(self.actor, name)).data)

    @extend_schema(request=MappingTextSerializer)
    def update(self, request: Request, name: str) -> Response:
        """Add or replace a field mapping. It applies at once at `/api/v1/sources/{name}`."""
        text = validated(MappingTextSerializer, request.data)["text"]
        return Response(MappingSerializer(actions.save_mapping(self.actor, name, text)).data)

    def destroy(self, request: Request, name: str) -> Response:
        """Remove a field mapping. Its senders get 404 from then on."""
        actions.remove_mapping(self.actor, name)
        return Response(status=204)

    @extend_schema(request=MappingTrialSerializer, responses=MappingPreviewSerializer)
    @action(methods=["post"], detail=False)
    def preview(self, request: Request) -> Response:
        """Show what a mapping makes of up to 50 records. Nothing is stored."""
        trial = validated(MappingTrialSerializer, request.data)
        events, report = actions.preview_mapping(self.actor, **trial)
        shown = vars(report) | {"events": [*map(as_sent, events)]}
        return Response(MappingPreviewSerializer(shown).data)
