from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from fleet.deploys import actions, plans
from fleet.deploys import serializers as shapes
from fleet.deploys.approving import approve_deploy, reject_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.previews import preview_deploy
from fleet.deploys.progress import deploy_rollout
from fleet.deploys.queries import get_deploy, list_deploys, recorded_replay
from trust.api.views import ActorViewSet, validated

_NEW_OR_SAME = {200: shapes.DeploySerializer, 201: shapes.DeploySerializer}


def _one(deploy: Deploy, created: bool = False) -> Response:
    return Response(shapes.DeploySerializer(deploy).data, status=201 if created else 200)


def _several(deploys: list[Deploy]) -> Response:
    return Response(shapes.DeploysSerializer({"deploys": deploys}).data)


def _plan(steps: list[plans.Step]) -> Response:
    return Response(shapes.PlanSerializer({"steps": steps}).data)


class DeployViewSet(ActorViewSet[Deploy]):
    serializer_class = shapes.DeploySerializer
    queryset = Deploy.objects.none()

    @extend_schema(parameters=[shapes.DeployFilterSerializer])
    def list(self, request: Request) -> Response:
        """Deploys, newest first."""
        filters = validated(shapes.DeployFilterSerializer, request.query_params)
        return self.paged(list_deploys(self.actor, **filters))

    @extend_schema(request=shapes.NewDeploySerializer, responses=_NEW_OR_SAME)
    def create(self, request: Request) -> Response:
        """Deploy a version or change the mode: `applied` if it narrows, `waiting` if it widens."""
        fields = validated(shapes.NewDeploySerializer, request.data)
        return _one(*actions.request_deploy(self.actor, **fields))

    @extend_schema(responses=shapes.DeployDetailSerializer)
    def retrieve(self, request: Request, pk: str) -> Response:
        """A deploy, its evidence, and which runners have confirmed it."""
        deploy = get_deploy(self.actor, int(pk))
        evidence: dict[str, object] = {
            "replay": recorded_replay(self.actor, deploy),
            "rollout": deploy_rollout(self.actor, deploy),
        }
        return Response(
            {**shapes.DeploySerializer(deploy).data, **shapes.EvidenceSerializer(evidence).data}
        )

    @extend_schema(parameters=[shapes.TargetSerializer], responses=shapes.PreviewSerializer)
    @action(detail=False)
    def preview(self, request: Request) -> Response:
        """What a deploy would change, and its replay on the last seven days."""
        target = validated(shapes.TargetSerializer, request.query_params)
        return Response(shapes.PreviewSerializer(preview_deploy(self.actor, **target)).data)

    @extend_schema(request=shapes.NewApprovalSerializer)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, pk: str) -> Response:
        """Approve someone else's waiting deploy, which puts it in force."""
        fields = validated(shapes.NewApprovalSerializer, request.data)
        return _one(approve_deploy(self.actor, int(pk), **fields))

    @extend_schema(request=shapes.OptionalReasonSerializer)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, pk: str) -> Response:
        """Reject a waiting deploy, or withdraw your own."""
        fields = validated(shapes.OptionalReasonSerializer, request.data)
        return _one(reject_deploy(self.actor, int(pk), **fields))

    @extend_schema(request=shapes.PromotionSerializer, responses=shapes.DeploysSerializer)
    @action(detail=True, methods=["post"])
    def promote(self, request: Request, pk: str) -> Response:
        """Bring this version to other fleets. Each is judged against what that fleet has."""
        fields = validated(shapes.PromotionSerializer, request.data)
        return _several(actions.promote_deploy(self.actor, int(pk), **fields))

    @extend_schema(request=shapes.ReversalSerializer, responses=shapes.DeploysSerializer)
    @action(detail=True, methods=["post"])
    def undo(self, request: Request, pk: str) -> Response:
        """Undo it in each fleet where it is the latest, and take back its widenings in the rest."""
        fields = validated(shapes.ReversalSerializer, request.data)
        return _several(actions.undo_deploy(self.actor, int(pk), **fields))

    @extend_schema(responses=shapes.PlanSerializer)
    @undo.mapping.get
    def plan_undo(self, request: Request, pk: str) -> Response:
        """What undoing it would do, and reopen, in each fleet."""
        return _plan(plans.plan_undo(self.actor, int(pk)))

    @extend_schema(request=shapes.ReversalSerializer, responses=shapes.DeploysSerializer)
    @action(detail=True, methods=["post"], url_path="take-back")
    def take_back(self, request: Request, pk: str) -> Response:
        """Take back what it widened, leaving later deploys in place."""
        fields = validated(shapes.ReversalSerializer, request.data)
        return _several(actions.take_back_deploy(self.actor, int(pk), **fields))

    @extend_schema(responses=shapes.PlanSerializer)
    @take_back.mapping.get
    def plan_take_back(self, request: Request, pk: str) -> Response:
        """What taking it back would do in each fleet."""
        return _plan(plans.plan_take_back(self.actor, int(pk)))

    @extend_schema(request=shapes.PromptRollbackSerializer, responses=_NEW_OR_SAME)
    @action(detail=False, methods=["post"], url_path="prompt-rollback")
    def prompt_rollback(self, request: Request) -> Response:
        """Give one prompt the text that it has in an earlier version."""
        fields = validated(shapes.PromptRollbackSerializer, request.data)
        return _one(*actions.roll_back_prompt(self.actor, **fields))
