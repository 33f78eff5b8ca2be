"""The events behind an alert."""

from dataclasses import replace
from datetime import timedelta

import msgspec
from django.utils import timezone

from ingest.detectors.findings import Sample, Series, Span
from ingest.queries import page_events
from ingest.store.interface import Filter
from ingest.store.rows import FIELDS, MICROSECOND
from runbooks.alerts.models import Alert, Described, FindingRecord
from sandwatch.events import StoredEvent
from sandwatch.policy.decision import DENY_REASONS
from trust.actors import Actor

_CONTEXT = timedelta(minutes=10)


def findings_of(alert: Alert) -> list[FindingRecord]:
    """The leading one first. An alert that was merged away has only its own words left."""
    findings = sorted(alert.findings.all(), key=lambda f: (f.key != alert.key, f.severity))
    own = {field.name: getattr(alert, field.name) for field in Described._meta.fields}
    return findings or [FindingRecord(**own)]


def surroundings(alert: Alert, finding: FindingRecord) -> Span:
    """From a little before the trouble to now or, if it is resolved, to a little after that."""
    end = min(timezone.now(), (alert.resolved_at or timezone.now()) + _CONTEXT)
    start = min(alert.first_seen_at, finding.first_seen_at) - _CONTEXT
    return Span(start, max(end, finding.last_seen_at + MICROSECOND))


def measured(finding: FindingRecord) -> Series:
    return {**finding.series, **({"tenant": finding.tenant} if finding.tenant else {})}


def at_fault(finding: FindingRecord) -> Series:
    """As near as a filter comes: for single events, all that share their traits."""
    if finding.adds and finding.detector:
        shared = {name: value for name, value in finding.traits.items() if name in FIELDS}
        return {**shared, **measured(finding)}
    is_spike = finding.measure == "deny_rate" and finding.detector != "vanished_denials"
    return {**measured(finding), **({"decision": "deny"} if is_spike else {})}


def trouble_span(finding: FindingRecord) -> Span:
    """A filter leaves out its end, and a single event may be exactly there."""
    return Span(finding.first_seen_at, finding.last_seen_at + MICROSECOND * finding.adds)


def without_toggle_denials(where: Filter) -> Filter:
    """An attempt that a toggle refused is the toggle at work."""
    reasons = sorted({*where.excludes.get("reason", ()), *DENY_REASONS.values()})
    return replace(where, excludes={**where.excludes, "reason": reasons})


def sample_events(actor: Actor, finding: FindingRecord) -> list[StoredEvent]:
    """Without those that have expired since, or that the actor may not see."""
    events = []
    for sample in msgspec.convert(finding.samples, list[Sample]):
        identity = {"sender": [sample.sender], "id": [sample.id]}
        where = Filter(sample.time, sample.time + MICROSECOND, identity)
        events += page_events(actor, where, limit=1).events
    return events
