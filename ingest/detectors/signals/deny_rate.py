"""The share of denials leaps, for one event type from one source."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from math import sqrt

from ingest.detectors import wording
from ingest.detectors.culprits import find_culprit
from ingest.detectors.denials import Feed, feeds_in
from ingest.detectors.deny_parts import read_parts
from ingest.detectors.findings import Reading, Severity, Span
from ingest.detectors.interface import Context, Detector, Need, Threshold
from ingest.detectors.rates import PAGE_FACTOR, RateTest, usual_rate
from ingest.detectors.windows import STEP, WINDOW, unhandled, worst_stretch
from ingest.store.interface import EventStore, Group, total
from trust.scope import EVERYTHING

SIGNAL = "deny_rate"
# Recovery is judged on the last minute, so that a responder soon learns whether an action helped.
RECENT = timedelta(minutes=1)
# Their counts are the `resource_limit` signal.
_COUNTED_ELSEWHERE = ("syscall", "resource_limit")


def watch(store: EventStore, window: Span, context: Context) -> Iterator[Reading]:
    test, known = RateTest(**context.limits), context.surroundings
    feeds = {feed.key: (feed, denied) for feed, denied in feeds_in(store, window, context)}
    for key, series in known.open_series.items():
        # A feed of denials only is silent when all is well.
        if feeds and key == context.key(str(series.get("type")), str(series.get("source"))):
            feeds.setdefault(
                key, (Feed(store, context, str(series["type"]), str(series["source"])), 0)
            )
    for key, (feed, denied) in feeds.items():
        is_open = any(each == key or each.startswith(f"{key}:") for each in known.open_series)
        if denied >= test.min_denials or is_open:
            yield from _read(feed, window, test)


def _read(feed: Feed, whole: Span, test: RateTest) -> Iterator[Reading]:
    window = unhandled(whole, feed.context.surroundings.handled_until.get(feed.key))
    steps, spans = feed.read(window, bucket=STEP), feed.baseline_spans(whole)
    past = feed.read_all(spans)
    if total([*past, *feed.read(whole)]).allowed:
        reading = _by_rate(feed, window, steps, past, test)
        yield reading
        yield from read_parts(feed, whole, test, explained=bool(reading.finding))
    elif feed.type not in _COUNTED_ELSEWHERE:
        yield _by_count(feed, window, steps, feed.read_all(spans, bucket=WINDOW), test)


def _by_rate(
    feed: Feed, window: Span, steps: Sequence[Group], past: Sequence[Group], test: RateTest
) -> Reading:
    totals, limit, usual = total(steps), test.limit(total(past)), usual_rate(total(past))
    latest = Span(max(window.start, window.end - RECENT), window.end)
    recent = total(step for step in steps if step.bucket and step.bucket >= latest.start)
    if not test.is_spike(totals, limit):
        # A quiet fleet needs the whole window to show anything.
        judged = recent if recent.decided >= test.min_denials else totals
        return Reading(feed.key, calm=test.is_calm(judged, limit))
    culprit = find_culprit(feed.store, feed.denials(window))
    clause = culprit.clause
    if test.is_spike(recent, limit):
        # When trouble moves on from a disabled tool, the button must follow it.
        newest = find_culprit(feed.store, feed.denials(latest))
        if newest.fields.get("tool") not in (None, culprit.fields.get("tool")):
            culprit, clause = newest, f"in the last minute {newest.clause}"
    habit = "with no usual rate known yet" if usual is None else f"usually {wording.rate(usual)}"
    finding = feed.context.finding(
        key=feed.key,
        severity=_severity(feed, window, test),
        title=f"{totals.denied:,} of {totals.decided:,} {wording.events_of(feed.type)} "
        f"denied {_period(window)}, {habit}; {clause}",
        span=worst_stretch(
            [(s.bucket, s.totals.denied - limit * s.totals.decided) for s in steps if s.bucket]
        ),
        count=totals.denied,
        series=feed.series,
        culprit=culprit.fields,
        measure="deny_rate",
        usual=usual,
        figures={"denied": totals.denied, "decided": totals.decided, "usual_rate": usual},
    )
    return Reading(feed.key, finding, test.is_calm(recent, limit))


def _by_count(
    feed: Feed, window: Span, steps: Sequence[Group], past: Sequence[Group], test: RateTest
) -> Reading:
    """A feed of denials only has no rate. It is held to its busy five minutes."""
    counts = sorted((group.totals.denied for group in past), reverse=True)
    busy = counts[len(counts) // 10] if counts else 0
    denied, limit = total(steps).denied, test.odds_factor * busy + 3 * sqrt(busy)
    if denied < test.min_denials or denied <= limit:
        return Reading(feed.key, calm=window.end - window.start == WINDOW)
    culprit = find_culprit(feed.store, feed.denials(window))
    habit = f"seldom over {busy:,}" if counts else "with no usual number known yet"
    finding = feed.context.finding(
        key=feed.key,
        severity=_severity(feed, window, test),
        title=f"{denied:,} {wording.events_of(feed.type)} denied {_period(window)}, {habit}; "
        f"{culprit.clause}",
        span=worst_stretch(
            [(s.bucket, s.totals.denied - limit * (STEP / WINDOW)) for s in steps if s.bucket]
        ),
        count=denied,
        series={**feed.series, "decision": "deny"},
        culprit=culprit.fields,
        usual=busy or None,
        figures={"denied": denied},
        support=["This feed has reported only denials, so it has a count and no rate."],
    )
    return Reading(feed.key, finding)


def _severity(feed: Feed, window: Span, test: RateTest) -> Severity:
    """One agent that retries what it may not do wakes nobody, unless it goes on and on."""
    enough = int(PAGE_FACTOR * test.min_denials)
    denials = feed.store.page(EVERYTHING, feed.denials(window), limit=min(enough, 1000)).events
    most = max(Counter(event.session for event in denials if event.session).values(), default=0)
    is_one_session = len(denials) < enough and 2 * most > len(denials)
    return "ticket" if is_one_session else "page"


def _period(window: Span) -> str:
    return "in 5 minutes" if window.end - window.start == WINDOW else "since the last alert"


DETECTOR = Detector(
    name=SIGNAL,
    signal=SIGNAL,
    label="Deny rate",
    summary="The share of denials leaps, in a fleet or in one reason, role, endpoint or tenant.",
    need=Need(fields=("decision",)),
    thresholds=[
        Threshold("min_denials", "Fewest denials in five minutes", RateTest.min_denials, 5, 1e6),
        Threshold(
            "odds_factor", "Times the usual odds of a denial", RateTest.odds_factor, 1.2, 100
        ),
        Threshold("min_rise", "Least rise over the usual rate", RateTest.min_rise, 0.001, 0.9),
        Threshold("fixed_limit", "Highest rate with no history", RateTest.fixed_limit, 0.01, 0.99),
    ],
    watch=watch,
)
