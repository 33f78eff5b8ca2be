from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.reviews.actions import review_exception
from fleet.reviews.models import ExceptionRecord
from fleet.reviews.queries import get_exception, list_exceptions
from trust.api.views import ActorViewSet, validated


class ExceptionSerializer(serializers.ModelSerializer[ExceptionRecord]):
    class Meta:
        model = ExceptionRecord
        fields = (
            *("id", "kind", "subject", "summary", "tenant", "actor", "created_at", "reviewable_at"),
            *("open", "outcome", "reviewed_by", "reviewed_at", "note"),
        )


class ReviewSerializer(serializers.Serializer[None]):
    note = serializers.CharField(help_text="What you checked.")
    justified = serializers.BooleanField(default=True, help_text="False records an objection.")


class OpenFilterSerializer(serializers.Serializer[None]):
    open = serializers.BooleanField(allow_null=True, default=None, help_text="Awaiting review.")


class ExceptionFilterSerializer(OpenFilterSerializer):
    kind = serializers.ChoiceField(ExceptionRecord.Kind.values, required=False)


class ExceptionViewSet(ActorViewSet[ExceptionRecord]):
    serializer_class = ExceptionSerializer
    queryset = ExceptionRecord.objects.none()

    @extend_schema(parameters=[ExceptionFilterSerializer])
    def list(self, request: Request) -> Response:
        """What one person widened alone, newest first."""
        filters = validated(ExceptionFilterSerializer, request.query_params)
        return self.paged(list_exceptions(self.actor, **filters))

    def retrieve(self, request: Request, pk: str) -> Response:
        """One exception."""
        return Response(ExceptionSerializer(get_exception(self.actor, int(pk))).data)

    @extend_schema(request=ReviewSerializer)
    @action(detail=True, methods=["post"])
    def review(self, request: Request, pk: str) -> Response:
        """Close someone else's exception. This reviews a grant, and ratifies a flagged deploy."""
        fields = validated(ReviewSerializer, request.data)
        return Response(ExceptionSerializer(review_exception(self.actor, int(pk), **fields)).data)
