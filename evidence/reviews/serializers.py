from typing import Any, get_args

import msgspec
from rest_framework import serializers

from evidence.controls.boundaries import BOUNDARIES
from evidence.reviews.format import Bound
from evidence.reviews.models import ActionItem, Review
from evidence.reviews.queries import digest_of, record_of
from evidence.reviews.verify import was_altered

_SUMMARY = (
    *("id", "kind", "title", "status", "tenant", "fleet", "zone", "start", "end", "deploy"),
    *("created_by", "created_at", "error", "signed_by", "signed_at"),
)


class SignalReviewSummarySerializer(serializers.ModelSerializer[Review]):
    status = serializers.ChoiceField(["counting", "draft", "signed"])

    class Meta:
        model = Review
        fields: tuple[str, ...] = _SUMMARY


class SignalReviewSerializer(SignalReviewSummarySerializer):
    record = serializers.SerializerMethodField(
        help_text="In the format sandwatch.review/1; null until it is first counted."
    )
    digest = serializers.SerializerMethodField(
        help_text="To sign with. From then on, the SHA-256 in the audit log."
    )
    altered = serializers.SerializerMethodField(help_text="It differs from what was signed.")

    class Meta:
        model = Review
        fields = (*_SUMMARY, "record", "digest", "altered")

    def to_representation(self, instance: Review) -> dict[str, Any]:
        # Read once, so that the digest is that of the very record beside it.
        self._record = record_of(instance) if instance.figures_json else None
        return super().to_representation(instance)

    def get_record(self, review: Review) -> dict[str, Any] | None:
        found: dict[str, Any] | None = msgspec.to_builtins(self._record)
        return found

    def get_altered(self, review: Review) -> bool:
        return was_altered(review)

    def get_digest(self, review: Review) -> str | None:
        return review.sha256 or (digest_of(self._record) if self._record else None)


class NewSignalReviewSerializer(serializers.Serializer[None]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField(help_text="Not included.")
    tenant = serializers.CharField(default="", allow_blank=True)
    zone = serializers.CharField(
        default="", allow_blank=True, help_text="By default, the schedule's."
    )


class GateSerializer(serializers.Serializer[None]):
    control = serializers.ChoiceField([each.key for each in BOUNDARIES])
    change = serializers.CharField(help_text="What will be tightened.")
    metric = serializers.CharField(help_text="The key of one of the review's metrics.")
    bound = serializers.ChoiceField(get_args(Bound))
    target = serializers.FloatField(help_text="A count, bytes, seconds, or a rate from 0 to 1.")


class SignOffSerializer(serializers.Serializer[None]):
    digest = serializers.CharField(help_text="Of the review as you read it.")


class ReviewNoteSerializer(serializers.Serializer[None]):
    text = serializers.CharField()


class NewActionItemSerializer(ReviewNoteSerializer):
    owner = serializers.CharField(help_text="The name of an account.")
    due = serializers.DateField(default=None, allow_null=True)


class ActionItemSerializer(serializers.ModelSerializer[ActionItem]):
    class Meta:
        model = ActionItem
        fields = "__all__"


class ActionItemFilterSerializer(serializers.Serializer[None]):
    open = serializers.BooleanField(allow_null=True, default=None)


class ReviewScheduleSerializer(serializers.Serializer[Any]):
    weekday = serializers.IntegerField(help_text="When weeks begin; 0 is Monday.")
    zone = serializers.CharField()
    release_hours = serializers.IntegerField(help_text="Compared before and after a release.")
