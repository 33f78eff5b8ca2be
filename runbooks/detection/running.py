"""Judges each fleet's present window, and those that were missed. Two workers may do so at once."""

import time
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.utils import timezone

from fleet.states.models import Fleet
from ingest.detectors.findings import Span, filter_of
from ingest.detectors.interface import Context
from ingest.detectors.windows import MINUTE, WINDOW, floor, window_at
from ingest.storage import event_store
from runbooks.alerts.recovery import track_recovery
from runbooks.detection.faults import isolated
from runbooks.detection.following import reopen_windows
from runbooks.detection.memory import forget_old
from runbooks.detection.models import MissedWindow, Watch
from runbooks.detection.reporting import report_measured, report_pending
from runbooks.detection.runners import runner_facts
from runbooks.detection.surroundings import contexts_in, surroundings_of
from runbooks.metrics import LAST_DETECTION
from trust.scope import EVERYTHING

LEARN_EVERY = timedelta(minutes=5)
# A longer pause between passes may have let a spike through unseen.
BREAK = timedelta(seconds=90)
# Each pass spends about this long on missed windows, so that the present is never kept waiting.
CATCH_UP_SECONDS = 1.0
_RECORD_EVERY = timedelta(seconds=20)


def run_detectors() -> None:
    now = timezone.now()
    report_pending()
    for watch in _watches(now):
        _note_pass(watch, now)
        known = surroundings_of(watch.fleet)
        runners = runner_facts(watch.fleet, watch.awake_since or now, known.handled_until)
        contexts = contexts_in(watch.fleet, replace(known, runners=runners), now)
        _learn(watch, contexts, now)
        _judge(window_at(now), contexts, is_present=True)
    _catch_up(now)
    LAST_DETECTION.set(now.timestamp())


def _watches(now: datetime) -> list[Watch]:
    groups = event_store().aggregate(EVERYTHING, filter_of({}, window_at(now)), group_by=["fleet"])
    names = {*(group.key[0] for group in groups), *Fleet.objects.values_list("name", flat=True)}
    known = Watch.objects.in_bulk()
    new = [Watch.objects.get_or_create(fleet=name)[0] for name in names - known.keys()]
    return [*known.values(), *new]


def _note_pass(watch: Watch, now: datetime) -> None:
    last = watch.judged_at
    if last and now - last < _RECORD_EVERY:
        return
    if last and now - last > BREAK:
        where = filter_of({"fleet": watch.fleet}, Span(floor(last, MINUTE), floor(now, MINUTE)))
        groups = event_store().aggregate(EVERYTHING, where, bucket=MINUTE)
        reopen_windows(watch.fleet, [group.bucket for group in groups if group.bucket], now)
    if not last or now - last > BREAK:
        watch.awake_since = now
    watch.judged_at = now
    watch.save(update_fields=["judged_at", "awake_since"])


def _learn(watch: Watch, contexts: Sequence[Context], now: datetime) -> None:
    if watch.learnt_at and now - watch.learnt_at < LEARN_EVERY and not watch.changed_since:
        return
    for context in contexts:
        if learn := context.detector.learn:
            with isolated(context.detector.name, context.fleet):
                learn(event_store(), replace(context, changed_since=watch.changed_since))
    watches = Watch.objects.filter(pk=watch.pk)
    watches.update(learnt_at=now)
    # Still older events may have been folded meanwhile.
    watches.filter(changed_since=watch.changed_since).update(changed_since=None)
    forget_old()


def _judge(window: Span, contexts: Sequence[Context], *, is_present: bool) -> bool:
    """Say whether anything was found. A window in the past tells nothing of recovery."""
    found = False
    for context in contexts:
        with isolated(context.detector.name, context.fleet):
            watch = context.detector.watch
            for reading in watch(event_store(), window, context) if watch else ():
                if finding := reading.finding:
                    report_measured(
                        replace(finding, late=context.now - finding.span.end > WINDOW / 2)
                    )
                    found = True
                if is_present and (finding or reading.key in context.surroundings.open_series):
                    track_recovery(reading.key, firing=bool(finding), calm=reading.calm)
    return found


def _catch_up(now: datetime) -> None:
    deadline, judged = time.monotonic() + CATCH_UP_SECONDS, []
    contexts: dict[str, list[Context]] = {}
    # Windows that are reopened again and again go to the back, and so starve no others.
    for missed in MissedWindow.objects.order_by("reopened_at", "end")[:500]:
        if missed.fleet not in contexts:
            contexts[missed.fleet] = contexts_in(missed.fleet, surroundings_of(missed.fleet), now)
        if _judge(Span(missed.end - WINDOW, missed.end), contexts[missed.fleet], is_present=False):
            del contexts[missed.fleet]  # What was found must stay out of the next baseline.
        judged.append(missed.pk)
        if time.monotonic() > deadline:
            break
    if judged:
        MissedWindow.objects.filter(pk__in=judged, reopened_at__lte=now).delete()
