"""Runbooks and their steps, as the API shows and takes them."""

from drf_spectacular.utils import extend_schema_serializer
from rest_framework import serializers

from runbooks.procedures.actions import OUTCOMES
from runbooks.procedures.models import StepRecord


class RunbookStepSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    kind = serializers.CharField(help_text="check, action or task.")
    title = serializers.CharField()
    text = serializers.CharField(help_text="Markdown.")
    terms = serializers.DictField(child=serializers.ListField(child=serializers.CharField()))
    hours_before = serializers.IntegerField()


class RunbookSerializer(serializers.Serializer[object]):
    name = serializers.CharField()
    version = serializers.CharField()
    title = serializers.CharField()
    summary = serializers.CharField()
    signals = serializers.ListField(child=serializers.CharField())
    detectors = serializers.ListField(child=serializers.CharField())
    causes = serializers.ListField(child=serializers.CharField())
    steps = RunbookStepSerializer(many=True)


@extend_schema_serializer(many=False)
class ShelfSerializer(serializers.Serializer[object]):
    results = RunbookSerializer(many=True)
    next = serializers.URLField(allow_null=True)
    problems = serializers.ListField(child=serializers.CharField())


class StepRecordSerializer(serializers.ModelSerializer[StepRecord]):
    class Meta:
        model = StepRecord
        exclude = ("id", "alert")


class CheckSpanSerializer(serializers.Serializer[object]):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()


class PlannedStepSerializer(serializers.Serializer[object]):
    id = serializers.CharField()
    kind = serializers.CharField(help_text="check, action or task.")
    title = serializers.CharField()
    text = serializers.CharField(help_text="Holds a sandbox's text: do not render it as Markdown.")
    series = serializers.DictField(allow_null=True, help_text="A check's filter of events.")
    span = CheckSpanSerializer(allow_null=True)
    toggle = serializers.DictField(allow_null=True, help_text="What running the action sets.")
    effect = serializers.CharField(help_text="That toggle in words.")
    obstacle = serializers.CharField(help_text="Why the check or action cannot be made.")
    record = StepRecordSerializer(allow_null=True)


class RunbookPlanSerializer(serializers.Serializer[object]):
    name = serializers.CharField()
    version = serializers.CharField()
    steps = PlannedStepSerializer(many=True)


class AlertStepsSerializer(serializers.Serializer[object]):
    runbooks = RunbookPlanSerializer(many=True)
    records = StepRecordSerializer(many=True)


class PlanFilterSerializer(serializers.Serializer[None]):
    runbook = serializers.CharField(required=False, help_text="This one, whether it suits or not.")


class NewStepSerializer(serializers.Serializer[None]):
    runbook = serializers.CharField()
    step = serializers.CharField()
    outcome = serializers.ChoiceField(OUTCOMES, default="done")
    note = serializers.CharField(default="", allow_blank=True)
    version = serializers.CharField(default="", help_text="409 if the runbook has changed.")
    effect = serializers.CharField(default="", help_text="409 if it would now set another toggle.")
    confirmed = serializers.BooleanField(default=False, help_text="For a kind that asks.")
