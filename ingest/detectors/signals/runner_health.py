"""Runners that have gone silent, lose events, keep bad time or lag behind their fleet's state."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime, timedelta

from ingest.detectors import wording
from ingest.detectors.findings import Finding, Reading, Span
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.runner_facts import RunnerFacts
from ingest.detectors.sightings import sighting
from ingest.store.interface import EventStore
from sandwatch.events import StoredEvent, dropped_by

Runners = Sequence[RunnerFacts]
# A clock that seems behind may be a spool being sent, which is given time to end.
_LAG_PATIENCE = timedelta(minutes=10)


def watch(store: EventStore, window: Span, context: Context) -> Iterator[Reading]:
    if (runners := context.surroundings.runners) is None:
        return
    patience = timedelta(seconds=context.limits["patience_seconds"])

    def skewed(runner: RunnerFacts) -> datetime | None:
        if not runner.skewed_since or abs(runner.skew.total_seconds()) < context.limits["max_skew"]:
            return None
        return runner.skewed_since + (_LAG_PATIENCE if runner.skew < timedelta() else timedelta())

    troubles: dict[
        str, tuple[Callable[[RunnerFacts], datetime | None], Callable[[Runners], str]]
    ] = {
        "silent": (
            lambda r: r.silent_since and r.silent_since + patience,
            lambda found: f"silent for {_longest(context, [r.silent_since for r in found])}",
        ),
        "stale": (
            lambda r: r.stale_since and r.stale_since + patience,
            lambda found: (
                f"on an old revision for {_longest(context, [r.stale_since for r in found])}"
            ),
        ),
        "gaps": (
            lambda r: r.gap_at and r.gap_at + patience,
            lambda found: (
                f"missing {wording.counted(sum(r.missing for r in found), 'event')} by `seq`"
            ),
        ),
        "skew": (skewed, _skew_words),
    }
    for name, (due, words) in troubles.items():
        yield _read(
            name, {runner: time for runner in runners if (time := due(runner))}, words, context
        )


def _read(
    name: str, due: dict[RunnerFacts, datetime], words: Callable[[Runners], str], context: Context
) -> Reading:
    key, runners = context.key(name), context.surroundings.runners or ()
    handled = context.surroundings.handled_until.get(key)
    found = [
        r for r, time in due.items() if time <= context.now and not (handled and time <= handled)
    ]
    if not found:
        return Reading(key, calm=not any(not handled or time > handled for time in due.values()))
    enrolled = sum(runner.enrolled for runner in runners)
    is_outage = name in ("silent", "stale") and 2 * sum(r.enrolled for r in found) > max(
        enrolled, 2
    )
    names = sorted(runner.name for runner in found)
    finding = context.finding(
        key=key,
        severity="page" if is_outage else "ticket",
        title=f"{wording.named('Runner', names)} {'is' if len(found) == 1 else 'are'} "
        f"{words(found)}",
        span=Span(min(due[r] for r in found), context.now),
        count=len(found),
        series={"runner": names[:20]},
        culprit={"runner": names[0]} if len(names) == 1 else {},
        figures={"runners": len(found), "fleet_size": len(runners)},
    )
    return Reading(key, finding)


def _longest(context: Context, times: Sequence[datetime | None]) -> str:
    return wording.duration(context.now - min(time for time in times if time))


def _skew_words(found: Runners) -> str:
    skew = max((runner.skew for runner in found), key=abs)
    way = "ahead of the server's clock" if skew > timedelta() else "behind, by clock or by delay"
    return f"{wording.duration(skew)} {way}"


def follow(events: Sequence[StoredEvent], context: Context) -> Iterator[Finding]:
    if reports := [event for event in events if dropped_by(event)]:
        count, names = sum(map(dropped_by, reports)), {e.runner or e.sender for e in reports}
        yield sighting(
            context,
            reports,
            key=context.key("drops"),
            severity="ticket",
            title=f"{wording.named('Runner', names)} dropped {wording.counted(count, 'event')}",
            series={"type": "other", "reason": reports[0].reason},
            count=count,
            tenant="",
        )


DETECTOR = Detector(
    name="runner_health",
    signal="runner_health",
    label="Runner health",
    summary="A runner is silent, loses events, keeps bad time or stays on an old state.",
    need=Need(fields=("runner",)),
    thresholds=[
        Threshold("patience_seconds", "Seconds of silence, staleness or a gap", 120, 10, 86_400),
        Threshold("max_skew", "Seconds that a clock may be off", 120, 30, 86_400),
    ],
    watch=watch,
    follow=follow,
)
