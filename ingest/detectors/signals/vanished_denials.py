"""Denials stop after a deploy, as they do when a gate has been left open."""

from collections.abc import Iterator
from datetime import timedelta

from ingest.detectors import wording
from ingest.detectors.denials import BASELINE, Feed, feeds_in
from ingest.detectors.findings import Reading, Span
from ingest.detectors.interface import Context, Deployed, Detector, Need, Threshold
from ingest.detectors.rates import MIN_BASELINE
from ingest.detectors.windows import MINUTE, ceiling, floor
from ingest.store.interface import OVERFLOW, EventStore, total

# A quiet fleet takes this long to miss its denials.
_HORIZON = timedelta(hours=6)
_HOUR = timedelta(hours=1)


def watch(store: EventStore, window: Span, context: Context) -> Iterator[Reading]:
    known = context.surroundings
    deploys = [deploy for deploy in known.deploys if deploy.time < window.end]
    if deploys and window.end - deploys[-1].time < _HORIZON:
        for feed, _ in feeds_in(store, window, context):
            yield _read(feed, deploys[-1], window)


def _read(feed: Feed, deploy: Deployed, window: Span) -> Reading:
    context = feed.context
    if (handled := context.surroundings.handled_until.get(feed.key)) and handled > deploy.time:
        return Reading(feed.key)
    # Runners are given the rest of the minute to take the deploy.
    since = Span(ceiling(deploy.time, MINUTE), window.end)
    after = feed.read(since, ["reason"])
    decided = total(after).decided
    if decided < context.limits["min_missing"]:
        return Reading(feed.key)
    rates = _steady_rates(feed, deploy)
    seen = {group.key[0]: group.totals.denied for group in after}
    missed = {
        reason: rate * decided
        for reason, rate in rates.items()
        if rate * decided >= context.limits["min_missing"]
        and seen.get(reason, 0) <= context.limits["most_left"] * rate * decided
    }
    if not missed:
        return Reading(feed.key, calm=total(after).denied >= context.limits["min_missing"])
    reason = max(missed, key=missed.__getitem__)
    which = f" for the reason {wording.short(reason)}" if reason else ""
    finding = context.finding(
        key=feed.key,
        severity="ticket" if total(after).denied else "page",
        title=f"Denials{which} stopped after {deploy.version or 'the bundle was removed'}: "
        f"{seen.get(reason, 0):,} in {decided:,} {wording.events_of(feed.type)}, "
        f"where about {missed[reason]:,.0f} were to be expected",
        span=Span(deploy.time, window.end),
        count=round(missed[reason]),
        series=feed.series,
        measure="deny_rate",
        usual=sum(rates.values()),
        figures={"denied": seen.get(reason, 0), "decided": decided, "expected": missed[reason]},
    )
    return Reading(feed.key, finding)


def _steady_rates(feed: Feed, deploy: Deployed) -> dict[str, float]:
    """By reason, the rate of the middle hour, so that the end of a spike is not missed."""
    end = floor(deploy.time, MINUTE)
    groups = feed.read(Span(end - BASELINE, end), ["reason"], _HOUR)
    if total(groups).decided < MIN_BASELINE:
        return {}
    hours = {
        hour: total(g for g in groups if g.bucket == hour) for hour in {g.bucket for g in groups}
    }
    denied = {(g.key[0], g.bucket): g.totals.denied for g in groups if g.totals.denied}
    rates = {}
    for reason in {reason for reason, _ in denied} - {OVERFLOW}:
        shares = [denied.get((reason, h), 0) / t.decided for h, t in hours.items() if t.decided]
        rates[reason] = sorted(shares)[(len(shares) - 1) // 2]
    return rates


DETECTOR = Detector(
    name="vanished_denials",
    signal="deny_rate",
    label="Vanished denials",
    summary="Denials that were steady stop after a deploy.",
    need=Need(fields=("decision",)),
    thresholds=[
        Threshold("min_missing", "Fewest denials to be expected", 20, 5, 1e6),
        Threshold("most_left", "Largest share of them still seen", 0.1, 0, 0.5),
    ],
    watch=watch,
)
