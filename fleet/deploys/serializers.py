from typing import Any

import msgspec
from rest_framework import serializers

from fleet.deploys.models import Approval, Deploy
from fleet.deploys.plans import Step
from fleet.deploys.previews import Preview
from fleet.deploys.proposals import Line, Proposal
from fleet.states.models import Mode
from fleet.toggles.api import RolloutSerializer


class PlainField(serializers.DictField):
    """A dataclass or a struct, as it is."""

    def to_representation(self, value: Any) -> Any:
        return msgspec.json.decode(msgspec.json.encode(value))


class ChangeSerializer(serializers.Serializer[Line]):
    text = serializers.CharField()
    widening = serializers.BooleanField()
    patch = serializers.CharField(help_text="For a prompt, the unified diff of its text.")


class ApprovalSerializer(serializers.ModelSerializer[Approval]):
    class Meta:
        model = Approval
        exclude = ("id", "deploy")


class DeploySerializer(serializers.ModelSerializer[Deploy]):
    version = serializers.CharField(allow_null=True)
    base_version = serializers.CharField(allow_null=True, help_text="What it was compared with.")
    changes = ChangeSerializer(many=True)
    approval = ApprovalSerializer(allow_null=True)
    flagged = serializers.BooleanField()

    class Meta:
        model = Deploy
        exclude = ("replay_record",)


class EvidenceSerializer(serializers.Serializer[dict[str, object]]):
    replay = PlainField(allow_null=True, help_text="As it was put before the approver.")
    rollout = RolloutSerializer()


class DeployDetailSerializer(DeploySerializer, EvidenceSerializer):
    """A deploy, with its replay and where it stands on each runner."""


class DeploysSerializer(serializers.Serializer[dict[str, object]]):
    deploys = DeploySerializer(many=True, help_text="One for each fleet.")


class ProposalSerializer(serializers.Serializer[Proposal]):
    fleet = serializers.CharField()
    kind = serializers.CharField()
    version = serializers.CharField(allow_null=True)
    mode = serializers.CharField()
    base_version = serializers.CharField(allow_null=True)
    base_mode = serializers.CharField()
    summary = serializers.CharField()
    changes = ChangeSerializer(many=True)
    widening = serializers.BooleanField()
    reopens = serializers.ListField(child=serializers.CharField())


class StepSerializer(serializers.Serializer[Step]):
    proposal = ProposalSerializer()
    needs_approval = serializers.BooleanField()
    done = serializers.IntegerField(source="done.pk", allow_null=True, help_text="By this deploy.")


class PlanSerializer(serializers.Serializer[dict[str, object]]):
    steps = StepSerializer(many=True)


class PreviewSerializer(serializers.Serializer[Preview]):
    proposal = ProposalSerializer()
    needs_approval = serializers.BooleanField()
    replay = PlainField()


class OptionalReasonSerializer(serializers.Serializer[None]):
    reason = serializers.CharField(required=False, allow_blank=True)


class WishSerializer(OptionalReasonSerializer):
    grant_id = serializers.IntegerField(
        required=False, min_value=1, help_text="A break-glass grant of yours, in place of approval."
    )


class TargetSerializer(serializers.Serializer[None]):
    fleet = serializers.CharField()
    version = serializers.CharField(required=False, help_text="Leave out to change only the mode.")
    mode = serializers.ChoiceField(Mode.values, required=False)


class NewDeploySerializer(TargetSerializer, WishSerializer):
    reason = serializers.CharField()


class NewApprovalSerializer(serializers.Serializer[None]):
    reason = serializers.CharField()
    links = serializers.ListField(child=serializers.CharField(), required=False)


class PromotionSerializer(WishSerializer):
    fleets = serializers.ListField(child=serializers.CharField())
    mode = serializers.ChoiceField(Mode.values, required=False)


class ReversalSerializer(WishSerializer):
    fleets = serializers.ListField(
        child=serializers.CharField(),
        required=False,
        allow_empty=False,
        help_text="Leave out for every fleet that it reached.",
    )


class PromptRollbackSerializer(WishSerializer):
    fleet = serializers.CharField()
    prompt = serializers.CharField()
    version = serializers.CharField(help_text="The bundle version that has the wanted text.")


class DeployFilterSerializer(serializers.Serializer[None]):
    fleet = serializers.CharField(required=False)
    status = serializers.ChoiceField(Deploy.Status.values, required=False)
    flagged = serializers.BooleanField(default=False, help_text="Only the flagged ones.")
