"""Gathers what a fleet's detectors need to know besides its events."""

from collections import defaultdict
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from fleet.bundles.models import bundle_of, label_of
from fleet.deploys.models import Deploy
from fleet.states.models import Fleet
from fleet.toggles.queries import containment_reasons
from ingest.detectors.findings import Span
from ingest.detectors.interface import Context, Deployed, Surroundings
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.detection.memory import StoredMemory
from runbooks.detection.models import MetNeed
from runbooks.tuning.queries import tuned_detectors
from trust.scope import EVERYTHING

LONGEST_BASELINE = timedelta(days=28)
_HARMLESS = (Alert.Resolution.EXPECTED, Alert.Resolution.FALSE_POSITIVE)


def contexts_in(fleet: str, surroundings: Surroundings, now: datetime) -> list[Context]:
    """One for each detector that is switched on."""
    met = dict(MetNeed.objects.filter(fleet=fleet).values_list("need", "first_at"))
    return [
        Context(
            detector=tuned.detector,
            fleet=fleet,
            now=now,
            since=met.get(str(tuned.detector.need), now),
            limits=tuned.limits,
            memory=StoredMemory(fleet, tuned.detector.name),
            surroundings=surroundings,
        )
        for tuned in tuned_detectors(fleet)
        if tuned.enabled
    ]


def surroundings_of(fleet: str) -> Surroundings:
    since = timezone.now() - LONGEST_BASELINE
    incidents: dict[str, list[Span]] = defaultdict(list)
    verdicts, handled_until, open_series = {}, {}, {}
    bearing = (
        Q(adds=False, last_seen_at__gt=since) | Q(alert__resolution__in=_HARMLESS) | Q(open=True)
    )
    for key, start, end, series, adds, resolution, resolved_at in (
        FindingRecord.objects.filter(bearing, fleet=fleet).exclude(detector="")
    ).values_list(
        "key",
        "first_seen_at",
        "last_seen_at",
        "series",
        "adds",
        "alert__resolution",
        "alert__resolved_at",
    ):
        verdicts[key] = resolution
        if resolution not in _HARMLESS:
            incidents[key].append(Span(start, end))
        if resolved_at:
            handled_until[key] = resolved_at
        elif not adds:
            open_series[key] = series
    row = Fleet.objects.select_related("version").defer("signed").filter(name=fleet).first()
    bundle = bundle_of(row.version) if row else None
    deploys = (
        Deploy.objects.applied().filter(fleet=fleet, applied_at__gt=since).select_related("version")
    )
    return Surroundings(
        incidents=dict(incidents),
        expected={key for key, resolution in verdicts.items() if resolution in _HARMLESS},
        handled_until=handled_until,
        open_series=open_series,
        containment_reasons=containment_reasons(EVERYTHING, fleet, since),
        deploys=[
            Deployed(label_of(deploy.version), deploy.applied_at)
            for deploy in deploys.defer(
                "replay_record", "version__signed", "version__source"
            ).reverse()
            if deploy.applied_at
        ],
        tool_tags={name: tool.tags for name, tool in bundle.tools.items()} if bundle else {},
        allowed_hosts=bundle.egress if bundle else (),
    )
