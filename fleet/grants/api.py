from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.deploys.serializers import DeploySerializer, OptionalReasonSerializer, PlainField
from fleet.grants.actions import approve_grant, request_grant, revoke_grant
from fleet.grants.models import MAX_MINUTES, Grant, GrantStatus
from fleet.grants.progress import grant_rollout
from fleet.grants.queries import GrantLog, get_grant, grant_log, list_grants
from fleet.reviews.api import ExceptionSerializer, OpenFilterSerializer
from fleet.toggles.api import RolloutSerializer
from trust.api.views import ActorViewSet, validated
from trust.audit.api import AuditEntrySerializer


class GrantSerializer(serializers.ModelSerializer[Grant]):
    status = serializers.ChoiceField(list(GrantStatus))
    exception = ExceptionSerializer(allow_null=True, help_text="Its review, once it has started.")

    class Meta:
        model = Grant
        exclude = ("swept", "processes", "revisions")


class GrantDetailSerializer(GrantSerializer):
    rollout = RolloutSerializer(allow_null=True, help_text="Once it has ended, that of its end.")


class GrantLogSerializer(serializers.Serializer[GrantLog]):
    grant = GrantSerializer()
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    event_count = serializers.IntegerField()
    touched = serializers.ListField(child=PlainField())
    events = serializers.ListField(child=PlainField())
    action_count = serializers.IntegerField()
    actions = AuditEntrySerializer(many=True)
    deploys = DeploySerializer(many=True)
    arrival = PlainField(help_text="Its `state` is complete, incomplete or unknown.")


class NewGrantSerializer(serializers.Serializer[None]):
    kind = serializers.CharField(help_text=" or ".join(Grant.Kind.values))
    reason = serializers.CharField()
    minutes = serializers.IntegerField(help_text=f"At most {MAX_MINUTES}.")
    # Blank is refused: an unset variable in a script must not widen a grant to everything.
    fleet = serializers.CharField(required=False)
    tenant = serializers.CharField(required=False)
    user = serializers.CharField(required=False)
    session = serializers.CharField(required=False)
    tools = serializers.ListField(child=serializers.CharField(), required=False)
    hosts = serializers.ListField(child=serializers.CharField(), required=False)
    emergency = serializers.BooleanField(default=False, help_text="Start now, and page everyone.")


class GrantApprovalSerializer(serializers.Serializer[None]):
    reason = serializers.CharField()


class GrantViewSet(ActorViewSet[Grant]):
    serializer_class = GrantSerializer
    queryset = Grant.objects.none()

    @extend_schema(parameters=[OpenFilterSerializer])
    def list(self, request: Request) -> Response:
        """Break-glass requests and grants, newest first."""
        filters = validated(OpenFilterSerializer, request.query_params)
        return self.paged(list_grants(self.actor, **filters))

    @extend_schema(
        request=NewGrantSerializer, responses={200: GrantSerializer, 201: GrantSerializer}
    )
    def create(self, request: Request) -> Response:
        """Ask for a grant. If your same request is waiting or in force, the answer is 200."""
        grant, created = request_grant(self.actor, **validated(NewGrantSerializer, request.data))
        return Response(GrantSerializer(grant).data, status=201 if created else 200)

    @extend_schema(responses=GrantDetailSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """A grant, and which runners have confirmed it."""
        grant = get_grant(self.actor, int(pk))
        rollout = grant_rollout(self.actor, grant)
        standing = rollout and RolloutSerializer(rollout).data
        return Response({**GrantSerializer(grant).data, "rollout": standing})

    @extend_schema(request=GrantApprovalSerializer)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Start someone else's request."""
        fields = validated(GrantApprovalSerializer, request.data)
        return Response(GrantSerializer(approve_grant(self.actor, int(pk), **fields)).data)

    @extend_schema(request=OptionalReasonSerializer)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, pk: str) -> Response:
        """End a grant, or turn down a request."""
        fields = validated(OptionalReasonSerializer, request.data)
        return Response(GrantSerializer(revoke_grant(self.actor, int(pk), **fields)).data)

    @extend_schema(responses=GrantLogSerializer)
    @action(detail=True)
    def log(self, request: Request, pk: str) -> Response:
        """All that was touched under a grant, and whether all events for its span have arrived."""
        log = grant_log(self.actor, get_grant(self.actor, int(pk)))
        return Response(GrantLogSerializer(log).data)
