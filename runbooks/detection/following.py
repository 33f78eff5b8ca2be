"""The detectors' part in folding: they see each event once, and late ones reopen their windows."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

import msgspec
from django.db import transaction
from django.utils import timezone

from ingest.detectors.findings import Finding
from ingest.detectors.interface import Context
from ingest.detectors.registry import detectors
from ingest.detectors.sightings import grouped, when
from ingest.detectors.windows import LATEST_ARRIVAL, MINUTE, WINDOW, floor
from runbooks.detection.faults import isolated
from runbooks.detection.models import MetNeed, MissedWindow, PendingFinding, Watch
from runbooks.detection.surroundings import LONGEST_BASELINE, contexts_in, surroundings_of
from sandwatch.events import StoredEvent

# From one detector and one batch. A flood needs no more to be seen.
MAX_FINDINGS = 25
# A need's last time is not worth a write more often.
_NEED_STEP = timedelta(minutes=5)


def fold_detectors(events: Sequence[StoredEvent]) -> None:
    now = timezone.now()
    for fleet, group in grouped(events, lambda event: event.fleet).items():
        group.sort(key=lambda event: (when(event), event.seq or 0))
        history = [event for event in group if event.received_at - event.time > LATEST_ARRIVAL]
        news = [event for event in group if event.received_at - event.time <= LATEST_ARRIVAL]
        _note_needs(fleet, group)
        _note_lateness(fleet, group, now)
        reopen_windows(fleet, {floor(e.time, MINUTE) for e in news if now - e.time > MINUTE}, now)
        for context in contexts_in(fleet, surroundings_of(fleet), now):
            if follow := context.detector.follow:
                with isolated(context.detector.name, context.fleet), transaction.atomic():
                    list(follow(history, context) if history else ())
                    _keep(follow(news, context) if news else (), context)


def reopen_windows(fleet: str, minutes: Collection[datetime], now: datetime) -> None:
    """Each past window that holds one of these minutes."""
    ends = {minute + n * MINUTE for minute in minutes for n in range(1, WINDOW // MINUTE + 1)}
    MissedWindow.objects.bulk_create(
        [MissedWindow(fleet=fleet, end=end, reopened_at=now) for end in sorted(ends) if end <= now],
        update_conflicts=True,
        unique_fields=["fleet", "end"],
        update_fields=["reopened_at"],
    )


def _keep(findings: Iterable[Finding], context: Context) -> None:
    kept = _most_telling(findings)
    marked = (replace(each, late=context.now - each.span.end > WINDOW) for each in kept)
    PendingFinding.objects.bulk_create(
        PendingFinding(severity=finding.severity, body=msgspec.json.encode(finding).decode())
        for finding in marked
    )


def _most_telling(findings: Iterable[Finding]) -> list[Finding]:
    """Pages first. Keys, then tenants, take turns, so that no flood crowds out another's."""
    turns: Counter[tuple[str, str, str]] = Counter()

    def rank(finding: Finding) -> tuple[str, int, int]:
        key = (finding.severity, "key", finding.key)
        tenant = (finding.severity, "tenant", finding.culprit.get("tenant", ""))
        turns.update([key, tenant])
        return finding.severity, turns[key], turns[tenant]

    ranked = sorted((rank(each), index, each) for index, each in enumerate(findings))
    kept = sorted(ranked[:MAX_FINDINGS], key=lambda each: (each[2].severity, each[1]))
    return [finding for _, _, finding in kept]


def _note_needs(fleet: str, events: Sequence[StoredEvent]) -> None:
    known = {row.need: row for row in MetNeed.objects.filter(fleet=fleet)}
    for need in {detector.need for detector in detectors().values()}:
        typed = [event for event in events if event.type in need.types] if need.types else events
        if met := next(filter(need.is_met_by, typed), None):
            first, last = when(met), when(next(filter(need.is_met_by, reversed(typed))))
            row = known.get(str(need)) or MetNeed(
                fleet=fleet, need=str(need), first_at=first, last_at=last
            )
            if row.pk is None or first < row.first_at or last - row.last_at > _NEED_STEP:
                row.first_at, row.last_at = min(row.first_at, first), max(row.last_at, last)
                row.save()


def _note_lateness(fleet: str, events: Sequence[StoredEvent], now: datetime) -> None:
    """What no baseline reaches back to, as from a clock that was never set, changes none."""
    oldest = next((time for time in map(when, events) if now - time <= LONGEST_BASELINE), now)
    watch, _ = Watch.objects.get_or_create(fleet=fleet)
    if now - oldest > WINDOW and oldest < (watch.changed_since or now):
        Watch.objects.filter(fleet=fleet).update(changed_since=oldest)
