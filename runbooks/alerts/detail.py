"""One alert as the API shows it: all that its page does."""

from contextlib import suppress
from typing import Any

from rest_framework import serializers

from runbooks.alerts.affected import affected_by
from runbooks.alerts.effects import effect_of
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.alerts.responses import responses_to
from runbooks.alerts.serializers import AlertSerializer
from runbooks.alerts.timeline import timeline_of
from trust.actors import Actor
from trust.errors import Unavailable


class FindingSerializer(serializers.ModelSerializer[FindingRecord]):
    class Meta:
        model = FindingRecord
        exclude = ("id", "key", "alert", "open", "adds", "peak", "assessed_at")


class HappeningSerializer(serializers.Serializer[object]):
    time = serializers.DateTimeField()
    actor = serializers.CharField()
    kind = serializers.CharField()
    text = serializers.CharField()


class EffectSerializer(serializers.Serializer[object]):
    state = serializers.CharField(
        help_text="recovered, stopped, too_early, unconfirmed, not_helped or not_measured."
    )
    sentence = serializers.CharField()


class AffectedSerializer(serializers.Serializer[object]):
    events = serializers.IntegerField()
    is_sample = serializers.BooleanField(help_text="Only the newest events were read.")
    counts = serializers.DictField(help_text="By field, pairs of a value and its events.")


class AlertDetailSerializer(AlertSerializer):
    findings = FindingSerializer(many=True)
    timeline = HappeningSerializer(many=True, source="happenings")
    effect = EffectSerializer(allow_null=True)
    affected = AffectedSerializer(allow_null=True, help_text="By the leading finding.")
    alternatives = serializers.ListField(
        child=serializers.DictField(), help_text="Other toggles, as `POST toggles` takes them."
    )


def alert_detail(actor: Actor, alert: Alert) -> dict[str, Any]:
    responses, affected = responses_to(actor, alert), None
    with suppress(Unavailable):
        affected = affected_by(actor, responses.findings[0])
    vars(alert).update(
        happenings=timeline_of(responses),
        effect=effect_of(actor, responses),
        affected=affected,
        alternatives=[{n: v for n, v in each.items() if v} for each in responses.alternatives],
    )
    return dict(AlertDetailSerializer(alert).data)
