from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.opa.actions import release_opa
from fleet.opa.models import OpaHold
from fleet.opa.queries import current_hold, held_runners
from fleet.runners.api import RunnerSerializer
from trust.api.views import ActorViewSet, validated


class OpaHoldSerializer(serializers.Serializer[dict[str, Any]]):
    held = serializers.BooleanField()
    since = serializers.DateTimeField(allow_null=True)
    reason = serializers.CharField(allow_null=True)
    runners = RunnerSerializer(many=True)


class OpaReleaseSerializer(serializers.Serializer[None]):
    reason = serializers.CharField()


class OpaViewSet(ActorViewSet[OpaHold]):
    queryset = OpaHold.objects.none()

    @extend_schema(responses=OpaHoldSerializer)
    @action(detail=False)
    def hold(self, request: Request) -> Response:
        """Whether OPA runners are held, as after a restore, and which."""
        hold = current_hold(self.actor)
        standing = {
            "held": hold is not None,
            "since": hold and hold.since,
            "reason": hold and hold.reason,
            "runners": held_runners(self.actor),
        }
        return Response(OpaHoldSerializer(standing).data)

    @extend_schema(request=OpaReleaseSerializer, responses={204: None})
    @action(detail=False, methods=["post"])
    def release(self, request: Request) -> Response:
        """Serve OPA runners bundles again. They drop any toggle that is not in force here."""
        release_opa(self.actor, **validated(OpaReleaseSerializer, request.data))
        return Response(status=204)
