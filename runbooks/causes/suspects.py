"""Which change, if any, is behind a finding: runners compared by version, periods by time."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Q

from fleet.bundles.models import bundle_of, label_of
from fleet.deploys.models import Deploy
from fleet.deploys.replay import state_with
from fleet.toggles.models import Toggle
from ingest.detectors import wording
from ingest.detectors.findings import Finding, Span, filter_of
from ingest.detectors.windows import MINUTE, ceiling, floor
from ingest.storage import event_store
from ingest.store.interface import OVERFLOW, Group
from sandwatch.events import StoredEvent
from sandwatch.policy.decision import call_from_event, decide
from trust.scope import EVERYTHING, Scope

# A change this long before the trouble began is a suspect.
RECENT = timedelta(minutes=30)
# With fewer events than this, runners cannot be compared.
_ENOUGH = 20
# How many times more of the trouble, for its traffic, makes a version stand out.
_STANDS_OUT = 4
_NEARLY_ALL = 0.9
_TIMING_ALONE = "timing is the only evidence"


@dataclass(frozen=True)
class Cause:
    # `version` is one that events name, and that was not deployed from here.
    kind: Literal["deploy", "toggle", "version", "none"]
    # Such as "Began 40 s after default@7 reached these runners; those on @6 are normal".
    sentence: str
    deploy_id: int | None = None
    toggle_id: int | None = None
    # The deploy's own rules deny the events at fault, so no toggle has anything left to stop.
    refuses: bool = False


def find_cause(finding: Finding, traits: Mapping[str, str], events: Sequence[StoredEvent]) -> Cause:
    """`events` are a sample of those at fault."""
    cause = _suspect(finding, traits, events)
    deploy = Deploy.objects.filter(pk=cause.deploy_id).first() if cause.deploy_id else None
    if not (deploy and _newly_refused(deploy, events)):
        return cause
    before = (
        label_of(deploy.base_version) if deploy.base_mode == "enforce" else "the fleet before it"
    )
    sentence = cause.sentence.replace(_TIMING_ALONE, f"{before} would have allowed these")
    return replace(cause, sentence=sentence, refuses=True)


def _newly_refused(deploy: Deploy, events: Sequence[StoredEvent]) -> bool:
    before = state_with(bundle_of(deploy.base_version), deploy.base_mode)
    after = state_with(bundle_of(deploy.version), deploy.mode)
    calls = (call_from_event(event) for event in events if event.decision == "deny")
    changed = sum(bool(call and decide(before, call) and not decide(after, call)) for call in calls)
    return changed > 0 and changed >= _NEARLY_ALL * len(events)


def _suspect(finding: Finding, traits: Mapping[str, str], events: Sequence[StoredEvent]) -> Cause:
    traffic = _traffic(finding)
    faults = Counter(event.policy for event in events if event.policy in traffic)
    if len(traffic) > 1 and faults.total() >= _ENOUGH / 2:
        worst = max(traffic, key=lambda version: faults[version] / traffic[version])
        rest = (faults.total() - faults[worst]) / (sum(traffic.values()) - traffic[worst])
        others = sorted(traffic.keys() - {worst})
        if faults[worst] / traffic[worst] >= _STANDS_OUT * rest:
            return _version(finding, worst, f"those on {_listed(others, worst)} are normal")
        alike = f"runners on {_listed(sorted(traffic))} are affected alike"
        return _toggle(finding, traits) or Cause("none", f"No change is implicated: {alike}")
    return (
        _toggle(finding, traits)
        or _new_version(finding, traits.get("policy", ""))
        or _deploy_meanwhile(finding, events)
        or Cause("none", "No change is implicated: none came in the 30 minutes before")
    )


def _traffic(finding: Finding) -> dict[str, int]:
    """Events by version while the trouble lasted, of the versions that had enough."""
    span = Span(floor(finding.span.start, MINUTE), ceiling(finding.span.end, MINUTE))
    span = Span(max(span.start, span.end - 5 * MINUTE), span.end)
    counts = {group.key[0]: group.totals.events for group in _by_version(finding, span)}
    return {version: count for version, count in counts.items() if count >= _ENOUGH}


def _by_version(finding: Finding, span: Span, bucket: timedelta | None = None) -> list[Group]:
    series = {n: v for n, v in finding.series.items() if n in ("fleet", "type", "source")}
    scope = Scope.of([finding.tenant]) if finding.tenant else EVERYTHING
    groups = event_store().aggregate(
        scope, filter_of(series, span), group_by=["policy"], bucket=bucket
    )
    return [group for group in groups if group.key[0] not in ("", OVERFLOW)]


def _arrival(finding: Finding, version: str) -> datetime | None:
    """When events began to name the version, if that was lately and they named another before."""
    start = finding.span.start
    span = Span(floor(start - RECENT, MINUTE), ceiling(start, MINUTE) + MINUTE)
    minutes = _by_version(finding, span, MINUTE)
    first = min((g.bucket for g in minutes if g.bucket and g.key[0] == version), default=None)
    if first is None or not any(g.bucket and g.bucket < first for g in minutes):
        return None
    seconds = _by_version(finding, Span(first, first + MINUTE), timedelta(seconds=1))
    return min((g.bucket for g in seconds if g.bucket and g.key[0] == version), default=first)


def _deploy(finding: Finding) -> Deploy | None:
    """The one in force as the trouble began, which is known only to within a minute."""
    applied = Deploy.objects.applied().filter(fleet=finding.fleet)
    latest = min(finding.span.start + MINUTE, finding.span.end)
    return applied.filter(applied_at__lte=latest).select_related("version").first()


def _version(finding: Finding, version: str, comparison: str) -> Cause:
    deploy = _deploy(finding)
    deploy = deploy if deploy and deploy.version and deploy.version.label == version else None
    name = wording.short(version)
    if reached := _arrival(finding, version) or (deploy and deploy.applied_at):
        sentence = f"Began {_after(finding, reached)} {name} reached these runners; {comparison}"
    else:
        sentence = f"It is on the runners that have {name}; {comparison}"
    return Cause("deploy", sentence, deploy.pk) if deploy else Cause("version", sentence)


def _new_version(finding: Finding, version: str) -> Cause | None:
    deploy, alone = _deploy(finding), _TIMING_ALONE
    if deploy and deploy.applied_at and finding.span.start - deploy.applied_at <= RECENT:
        label = deploy.version.label if deploy.version else ""
        if version in ("", label):
            what = label or "the removal of the bundle"
            if deploy.version == deploy.base_version:
                what += f" in {deploy.mode} mode"
            began = _after(finding, deploy.applied_at)
            return Cause("deploy", f"Began {began} {what} was deployed; {alone}", deploy.pk)
    return _version(finding, version, alone) if version and _arrival(finding, version) else None


def _deploy_meanwhile(finding: Finding, events: Sequence[StoredEvent]) -> Cause | None:
    """In a quiet feed, one stray denial can date the trouble to before the deploy behind it."""
    span, applied = finding.span, Deploy.objects.applied().filter(fleet=finding.fleet)
    deploy = applied.filter(applied_at__range=(span.start, span.end)).first()
    if not (deploy and deploy.version and _newly_refused(deploy, events)):
        return None
    sentence = f"Rose after {deploy.version.label} was deployed; {_TIMING_ALONE}"
    return Cause("deploy", sentence, deploy.pk)


def _toggle(finding: Finding, traits: Mapping[str, str]) -> Cause | None:
    """A toggle that ended lets trouble back in."""
    start, tenant = finding.span.start, finding.tenant or traits.get("tenant")
    ended = Toggle.objects.filter(
        Q(tenant__in=("", tenant)) if tenant else Q(),
        fleet__in=("", finding.fleet),
        lifted_at__range=(start - RECENT, min(start + MINUTE, finding.span.end)),
    )
    for toggle in ended.order_by("-lifted_at")[:20]:
        aims = {toggle.target, toggle.session, toggle.user, toggle.runner} - {""}
        if toggle.lifted_at and toggle.reaches_runners and aims <= set(traits.values()):
            sentence = f"Began {_after(finding, toggle.lifted_at)} the toggle “{toggle}” ended"
            return Cause("toggle", sentence, toggle_id=toggle.pk)
    return None


def _after(finding: Finding, time: datetime) -> str:
    delay = finding.span.start - time
    return f"{wording.duration(delay)} after" if delay >= timedelta(seconds=1) else "just as"


def _listed(versions: Sequence[str], beside: str = "") -> str:
    """A bundle's name is not repeated: beside default@7, default@6 is @6."""
    bundle = beside.partition("@")[0] + "@"
    names = [
        "@" + v.removeprefix(bundle) if beside and v.startswith(bundle) else v for v in versions
    ]
    return " and ".join(map(wording.short, names[:3]))
