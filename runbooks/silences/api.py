from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from runbooks.silences.actions import end_silence, start_silence
from runbooks.silences.models import Silence
from runbooks.silences.queries import list_silences
from trust.api.views import ActorViewSet, validated


class SilenceSerializer(serializers.ModelSerializer[Silence]):
    in_force = serializers.BooleanField()

    class Meta:
        model = Silence
        fields = "__all__"


class NewSilenceSerializer(serializers.Serializer[None]):
    signal = serializers.CharField()
    reason = serializers.CharField()
    expires_at = serializers.DateTimeField()
    detector = serializers.CharField(default="", allow_blank=True)
    fleet = serializers.CharField(default="", allow_blank=True)
    tenant = serializers.CharField(default="", allow_blank=True)


class SilenceViewSet(ActorViewSet[Silence]):
    serializer_class = SilenceSerializer
    queryset = Silence.objects.none()

    def list(self, request: Request) -> Response:
        """Silences, newest first."""
        return self.paged(list_silences(self.actor))

    @extend_schema(request=NewSilenceSerializer, responses={201: SilenceSerializer})
    def create(self, request: Request) -> Response:
        """Tell nobody of a signal's alerts for a time. You are the silence's owner."""
        silence = start_silence(self.actor, **validated(NewSilenceSerializer, request.data))
        return Response(SilenceSerializer(silence).data, status=201)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def end(self, request: Request, pk: str) -> Response:
        """End a silence now. Its unresolved alerts are announced."""
        return Response(SilenceSerializer(end_silence(self.actor, int(pk))).data)
