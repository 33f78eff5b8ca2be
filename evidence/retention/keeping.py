"""The events that outlive their period: held, behind an open alert, or cited."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

import msgspec
from django.db.models import Q

from evidence.retention.queries import holds_in_force
from fleet.deploys.models import Deploy
from fleet.deploys.replay import Replay
from fleet.grants.models import Grant
from ingest.detectors.findings import Sample, Span, filter_of
from ingest.store.rows import TEXT_FIELDS
from runbooks.alerts.models import FindingRecord
from sandwatch.events import StoredEvent

# An alert's evidence includes what led up to it, and what followed.
MARGIN = timedelta(minutes=15)

_CITING_FIELDS = ("type", "tool", "destination", "role", "endpoint", "tenant")


@dataclass(frozen=True)
class _Rule:
    span: Span
    equals: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def keeps(self, event: StoredEvent) -> bool:
        return self.span.start <= event.time <= self.span.end and all(
            (getattr(event, name) or "") in values for name, values in self.equals.items()
        )


class Keeper:
    """For one tenant's events in one span. Citations older than `cited_since` have lapsed."""

    def __init__(self, tenant: str, span: Span, cited_since: datetime) -> None:
        self._holds = [hold for hold in holds_in_force() if hold.tenant in ("", tenant)]
        grants = Grant.objects.filter(expires_at__gte=cited_since)
        approved = Deploy.objects.filter(approval__created_at__gte=cited_since)
        self._grants = set(grants.values_list("uid", flat=True))
        findings = FindingRecord.objects.filter(
            Q(open=True)
            | Q(alert_id__in=grants.values("alert_id"))
            | Q(alert_id__in=approved.values("alert_id")),
            tenant__in=("", tenant),
            first_seen_at__lte=span.end + MARGIN,
            last_seen_at__gte=span.start - MARGIN,
        )
        self._samples = {s for f in findings for s in msgspec.convert(f.samples, list[Sample])}
        self._rules = [*filter(None, map(_evidence, findings))]
        # A replay looks back from its request.
        for deploy in approved.filter(requested_at__gte=span.start).exclude(replay_record=None):
            self._rules += [rule for rule in _replayed(deploy) if rule.span.overlaps(span)]

    def keeps(self, event: StoredEvent) -> bool:
        return (
            event.grant in self._grants
            or any(hold.overlaps(event.time, event.time) for hold in self._holds)
            or Sample.of(event) in self._samples
            or any(rule.keeps(event) for rule in self._rules)
        )


def _evidence(finding: FindingRecord) -> _Rule | None:
    """Tests that cannot be made here are dropped, which only keeps more."""
    if not (finding.series or finding.fleet or finding.tenant):
        return None
    span = Span(finding.first_seen_at - MARGIN, finding.last_seen_at + MARGIN)
    tests = filter_of(finding.series, span).equals
    equals = {name: values for name, values in tests.items() if name in TEXT_FIELDS}
    return _Rule(span, equals | ({"fleet": [finding.fleet]} if finding.fleet else {}))


def _replayed(deploy: Deploy) -> Iterator[_Rule]:
    """The calls whose answer the approver was told would change."""
    replay = msgspec.convert(deploy.replay_record, Replay)
    for row in (*replay.denied, *replay.allowed):
        named = {name: [value] for name in _CITING_FIELDS if (value := getattr(row, name))}
        yield _Rule(Span(replay.start, replay.end), named | {"fleet": [deploy.fleet_id]})
