from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.runners.api import RunnerSerializer
from fleet.runners.queries import Status
from fleet.toggles.actions import lift_toggle, set_toggle
from fleet.toggles.kinds import KINDS, NEEDS_CONFIRMATION
from fleet.toggles.models import IDENTITY, Rotation, Toggle
from fleet.toggles.progress import Progress, Rollout
from fleet.toggles.queries import get_toggle, list_toggles, reach, rollout
from fleet.toggles.reaching import Reach
from trust.api.views import ActorViewSet, validated


class ToggleSerializer(serializers.ModelSerializer[Toggle]):
    description = serializers.CharField()
    in_force = serializers.BooleanField()

    class Meta:
        model = Toggle
        fields = (
            *("id", *IDENTITY, "description", "reason"),
            *("alert_id", "in_force", "created_by", "created_at", "expires_at"),
            *("lifted_by", "lifted_at", "lift_reason"),
        )


class ProgressSerializer(serializers.Serializer[Progress]):
    name = serializers.CharField()
    fleet = serializers.CharField()
    status = serializers.ChoiceField(list(Status))
    state = serializers.ChoiceField(["pending", "confirmed", "failed"])
    when = serializers.DateTimeField(allow_null=True)
    cut = serializers.CharField()
    error = serializers.CharField()
    unsupported = serializers.BooleanField(help_text="Failed, as it cannot enforce this change.")
    not_enforcing = serializers.BooleanField(help_text="Failed, as it allowed a forbidden call.")


class RotationSerializer(serializers.ModelSerializer[Rotation]):
    class Meta:
        model = Rotation
        fields = ("status", "attempts", "due_at", "detail")


class RolloutSerializer(serializers.Serializer[Rollout]):
    runners = ProgressSerializer(many=True, help_text="Once lifted, these describe the lift.")
    confirmed = serializers.IntegerField()
    pending = serializers.IntegerField()
    failed = serializers.IntegerField()
    departed = ProgressSerializer(many=True)
    events_only = RunnerSerializer(many=True)
    rotation = RotationSerializer(allow_null=True)


class ToggleDetailSerializer(ToggleSerializer, RolloutSerializer):
    """A toggle, and where it stands on each runner."""

    class Meta(ToggleSerializer.Meta):
        fields = (*ToggleSerializer.Meta.fields, *RolloutSerializer().fields)


class TermsSerializer(serializers.Serializer[None]):
    kind = serializers.CharField(help_text=f"One of {', '.join(KINDS)}.")
    # Blank is refused: an unset variable in a script must not widen a toggle to everything.
    target = serializers.CharField(required=False, help_text="A tool, host or fingerprint.")
    roles = serializers.ListField(child=serializers.CharField(), required=False)
    limit = serializers.IntegerField(required=False, help_text="Calls or bytes a minute.")
    session = serializers.CharField(required=False, trim_whitespace=False)
    user = serializers.CharField(required=False, trim_whitespace=False)
    fleet = serializers.CharField(required=False)
    tenant = serializers.CharField(required=False)
    runner = serializers.CharField(required=False)


class NewToggleSerializer(TermsSerializer):
    reason = serializers.CharField()
    expires_at = serializers.DateTimeField(required=False, allow_null=True)
    confirmed = serializers.BooleanField(
        required=False, help_text=f"Needed for {', '.join(sorted(NEEDS_CONFIRMATION))}."
    )


class ReachSerializer(serializers.Serializer[Reach]):
    runners = serializers.IntegerField(help_text="Live now.")
    calls = serializers.IntegerField(help_text="In the last hour, as are the others.")
    sessions = serializers.IntegerField()
    tenants = serializers.IntegerField()


class LiftSerializer(serializers.Serializer[None]):
    reason = serializers.CharField(required=False, allow_blank=True)


class ToggleFilterSerializer(serializers.Serializer[None]):
    in_force = serializers.BooleanField(allow_null=True, default=None)
    alert_id = serializers.IntegerField(required=False, min_value=1)


class ToggleViewSet(ActorViewSet[Toggle]):
    serializer_class = ToggleSerializer
    queryset = Toggle.objects.none()

    @extend_schema(parameters=[ToggleFilterSerializer])
    def list(self, request: Request) -> Response:
        """Toggles, newest first."""
        filters = validated(ToggleFilterSerializer, request.query_params)
        return self.paged(list_toggles(self.actor, **filters))

    @extend_schema(
        request=NewToggleSerializer, responses={200: ToggleSerializer, 201: ToggleSerializer}
    )
    def create(self, request: Request) -> Response:
        """Set a toggle. If the same one is in force, the answer is 200 with that one."""
        toggle, created = set_toggle(self.actor, **validated(NewToggleSerializer, request.data))
        return Response(ToggleSerializer(toggle).data, status=201 if created else 200)

    @extend_schema(responses=ToggleDetailSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """A toggle, and which runners have confirmed it."""
        toggle = get_toggle(self.actor, int(pk))
        standing = RolloutSerializer(rollout(self.actor, toggle))
        return Response({**ToggleSerializer(toggle).data, **standing.data})

    @extend_schema(request=TermsSerializer, responses=ReachSerializer)
    @action(detail=False, methods=["post"])
    def reach(self, request: Request) -> Response:
        """What such a toggle would touch. It changes nothing."""
        terms = validated(TermsSerializer, request.data)
        return Response(ReachSerializer(reach(self.actor, **terms)).data)

    @extend_schema(request=LiftSerializer)
    @action(detail=True, methods=["post"])
    def lift(self, request: Request, pk: str) -> Response:
        """End a toggle. Lifting it again changes nothing."""
        toggle = lift_toggle(self.actor, int(pk), **validated(LiftSerializer, request.data))
        return Response(ToggleSerializer(toggle).data)
