"""Replays the past through a detector with other thresholds."""

import logging
import time
from dataclasses import replace
from datetime import timedelta

from django.utils import timezone

from ingest.detectors import wording
from ingest.detectors.episodes import Episode
from ingest.detectors.findings import Span
from ingest.detectors.replay import Replay
from ingest.storage import event_store
from runbooks.detection.models import MetNeed
from runbooks.detection.surroundings import surroundings_of
from runbooks.tuning.models import Preview, Rule
from runbooks.tuning.queries import known_detector
from runbooks.tuning.rules import detector_of

PERIOD = timedelta(days=14)
LONGEST_SECONDS = 300
_CLAIM = timedelta(minutes=1)
_KEPT = timedelta(days=1)
_MOST_LISTED = 20

logger = logging.getLogger(__name__)


def run_previews() -> None:
    """Safe to repeat, and to run in two workers at once."""
    now = timezone.now()
    free = Preview.objects.filter(finished_at=None, claimed_until__lte=now)
    preview = free.order_by("id").first()
    if preview and free.filter(pk=preview.pk).update(claimed_until=now + _CLAIM):
        try:
            _run(preview)
        except Exception:
            logger.exception("The preview of %s failed", preview.detector)
            preview.sentence = "Not measured: the replay failed. The server's log says why"
        preview.finished_at, preview.progress = timezone.now(), 1
        preview.save()
        Preview.objects.filter(requested_at__lt=now - _KEPT).delete()


def _run(preview: Preview) -> None:
    detector = (
        detector_of(Rule(**preview.rule)) if preview.rule else known_detector(preview.detector)
    )
    period = Span(preview.requested_at - PERIOD, preview.requested_at)
    needs = MetNeed.objects.filter(need=str(detector.need), last_at__gt=period.start)
    met = list(needs.filter(fleet=preview.fleet) if preview.fleet else needs)
    if not met:
        preview.sentence = f"Not measured: there were no {detector.need}"
        return
    episodes, cut = [], timedelta()
    for index, need in enumerate(met):
        known = replace(surroundings_of(need.fleet), handled_until={}, open_series={})
        replay = Replay(
            store=event_store(),
            detector=detector,
            fleet=need.fleet,
            period=period,
            since=need.first_at,
            limits=preview.limits,
            surroundings=known,
        )
        cut = max(cut, _play(preview, replay, index, len(met)))
        episodes += replay.episodes
    length = period.end - max(period.start, min(need.first_at for need in met))
    _sum_up(preview, episodes, length, cut)


def _play(preview: Preview, replay: Replay, index: int, fleets: int) -> timedelta:
    """Return how much of the period there was no time for."""
    started = noted = time.monotonic()
    for reached in replay.steps():
        if time.monotonic() - noted > 1:
            noted, done = time.monotonic(), max((reached - replay.period.start) / PERIOD, 0)
            Preview.objects.filter(pk=preview.pk).update(
                progress=(index + done) / fleets, claimed_until=timezone.now() + _CLAIM
            )
            if noted - started > LONGEST_SECONDS / fleets:
                return replay.period.end - reached
    return timedelta()


def _sum_up(preview: Preview, episodes: list[Episode], length: timedelta, cut: timedelta) -> None:
    preview.pages = sum(episode.severity == "page" for episode in episodes)
    preview.tickets = len(episodes) - preview.pages
    times = {0: "not have fired", 1: "have fired once"}.get(
        len(episodes), f"have fired {len(episodes):,} times"
    )
    days = wording.counted(length.days, "day") if length.days > 1 else wording.duration(length)
    preview.sentence = f"Would {times} in {days}"
    if cut:
        preview.sentence += f", not counting the last {wording.duration(cut)}, for lack of time"
    if preview.detector == "runner_health":
        preview.sentence += ", for dropped events alone: runners' past states are not kept"
    preview.firings = [
        {
            "time": episode.span.start.isoformat(),
            "fleet": episode.finding.fleet,
            "severity": episode.severity,
            "title": episode.finding.title,
        }
        for episode in sorted(episodes, key=lambda each: each.fired_at, reverse=True)[:_MOST_LISTED]
    ]
