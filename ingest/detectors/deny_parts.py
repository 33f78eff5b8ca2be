"""A spike within one reason, role, endpoint or tenant, which its feed's total would hide."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from ingest.detectors import wording
from ingest.detectors.culprits import find_culprit
from ingest.detectors.denials import Feed
from ingest.detectors.findings import Finding, Reading, Span
from ingest.detectors.rates import PAGE_FACTOR, RateTest, usual_rate
from ingest.detectors.windows import MINUTE, by_minute, unhandled, worst_stretch
from ingest.store.interface import OVERFLOW, Group, Totals, total

_PHRASES = {
    "tenant": "of tenant {} denied",
    "role": "by role {} denied",
    "endpoint": "on {} denied",
    "reason": "denied for the reason {}",
}
_FIELDS = tuple(_PHRASES)

Part = tuple[str, str]


def read_parts(feed: Feed, whole: Span, test: RateTest, *, explained: bool) -> Iterator[Reading]:
    """The worst part, unless the whole feed's spike has `explained` it, and those that are open."""
    known, window = feed.context.surroundings, by_minute(whole)
    followed = {
        (name, str(series[name]))
        for key, series in known.open_series.items()
        for name in _FIELDS
        if key.startswith(f"{feed.key}:{name}:")
    }
    if explained and not followed:
        return
    groups = feed.read(window, _FIELDS, MINUTE)
    # A busy fleet's parts all have many denials. The day before is read only if it could matter.
    suspects = {
        part
        for part in (() if explained else _suspects(groups, test))
        if test.is_spike(_sum(_steps(feed, part, window, groups)[1]), test.lowest_limit)
    }
    if not (suspects or followed):
        return
    past = feed.read_all(feed.baseline_spans(window), _FIELDS)
    readings = {
        part: _read(feed, part, window, groups, past, test) for part in sorted(suspects | followed)
    }
    yield from (readings[part] for part in followed)
    # The denials of a part that fires already are no news under another name, but others are.
    firing = {part for part in followed if readings[part].finding}
    rest = [group for group in groups if firing.isdisjoint(zip(_FIELDS, group.key, strict=True))]
    new = [
        finding
        for part in sorted(suspects - firing)
        if (finding := readings[part].finding)
        and (not firing or _read(feed, part, window, rest, past, test).finding)
    ]
    if new:
        worst = max(new, key=_rank)
        yield Reading(worst.key, worst)


def _rank(finding: Finding) -> tuple[int, bool]:
    """Among equals the tenant wins, so that its own people see the alert."""
    return finding.count, bool(finding.tenant)


def _suspects(groups: Sequence[Group], test: RateTest) -> set[Part]:
    denied: dict[Part, int] = defaultdict(int)
    for group in groups:
        for part in zip(_FIELDS, group.key, strict=True):
            denied[part] += group.totals.denied
    return {p for p, n in denied.items() if n >= test.min_denials and p[1] not in ("", OVERFLOW)}


def _totals(groups: Sequence[Group], part: Part) -> Totals:
    """Allowed events have no reason for denial, so a reason is a share of all that was decided."""
    name, value = part
    place = _FIELDS.index(name)
    own = total(group for group in groups if group.key[place] == value)
    if name != "reason":
        return own
    return Totals(allowed=total(groups).decided - own.denied, denied=own.denied)


def _key(feed: Feed, part: Part) -> str:
    return feed.context.key(feed.type, feed.source, *part)


def _steps(
    feed: Feed, part: Part, window: Span, groups: Sequence[Group]
) -> tuple[Span, dict[datetime, Totals]]:
    """What nobody has handled of the window, and the part's totals in each of its minutes."""
    for key in (feed.key, _key(feed, part)):
        window = unhandled(window, feed.context.surroundings.handled_until.get(key), MINUTE)
    minutes = sorted({g.bucket for g in groups if g.bucket and g.bucket >= window.start})
    return window, {m: _totals([g for g in groups if g.bucket == m], part) for m in minutes}


def _sum(steps: dict[datetime, Totals]) -> Totals:
    return sum(steps.values(), Totals())


def _read(
    feed: Feed,
    part: Part,
    window: Span,
    groups: Sequence[Group],
    past: Sequence[Group],
    test: RateTest,
) -> Reading:
    context, (name, value) = feed.context, part
    key, (window, steps) = _key(feed, part), _steps(feed, part, window, groups)
    totals, baseline = _sum(steps), _totals(past, part)
    usual, limit = usual_rate(baseline), test.limit(baseline)
    if usual is None:  # A newcomer is held to no more than its feed is.
        limit = max(limit, test.limit(total(past)))
    if not test.is_spike(totals, limit):
        return Reading(key, calm=test.is_calm(totals, limit))
    culprit = find_culprit(feed.store, feed.denials(window, **{name: value}))
    habit = "with no usual rate known yet" if usual is None else f"usually {wording.rate(usual)}"
    finding = context.finding(
        key=key,
        severity="page" if totals.denied >= PAGE_FACTOR * test.min_denials else "ticket",
        title=f"{totals.denied:,} of {totals.decided:,} {wording.events_of(feed.type)} "
        f"{_PHRASES[name].format(wording.short(value))} in 5 minutes, {habit}; {culprit.clause}",
        tenant=value if name == "tenant" else "",
        span=worst_stretch([(m, t.denied - limit * t.decided) for m, t in steps.items()], MINUTE),
        count=totals.denied,
        series={**feed.series, name: value},
        culprit={**culprit.fields, name: value},
        # Narrowed to a reason, the events are all denials, and their rate says nothing.
        measure="events" if name == "reason" else "deny_rate",
        usual=None if name == "reason" else usual,
        figures={"denied": totals.denied, "decided": totals.decided, "usual_rate": usual},
    )
    return Reading(key, finding)
