"""When a share of denials is too high to be chance or habit."""

from math import sqrt

from ingest.store.interface import Totals

# Denials come in clumps, as one session retries, so a handful proves nothing at any rate.
MIN_DENIALS = 20
# With less history than this, the usual rate is unknown and the fixed limit applies.
MIN_BASELINE = 100
FIXED_LIMIT = 0.2
# A spike triples the odds of a denial, and adds at least five points to the rate.
ODDS_FACTOR = 3
MIN_RISE = 0.05


def usual_rate(baseline: Totals) -> float | None:
    return baseline.deny_rate if baseline.decided >= MIN_BASELINE else None


def rate_limit(baseline: Totals) -> float:
    """The highest deny rate that is still normal. A short history gives a looser limit."""
    if usual_rate(baseline) is None:
        return FIXED_LIMIT
    usual = _wilson_bound(baseline, z=1)
    odds_raised = ODDS_FACTOR * usual / (1 + (ODDS_FACTOR - 1) * usual)
    return min(1.0, max(odds_raised, usual + MIN_RISE))


def is_spike(window: Totals, limit: float) -> bool:
    return window.denied >= MIN_DENIALS and _wilson_bound(window, z=-2) > limit


def is_calm(window: Totals, limit: float) -> bool:
    """Too few decisions are neither a spike nor calm: no data is never recovery."""
    return window.decided >= MIN_DENIALS and window.denied <= limit * window.decided


def _wilson_bound(totals: Totals, z: float) -> float:
    count, rate = totals.decided, totals.denied / totals.decided
    spread = z * sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))
    return (rate + z * z / (2 * count) + spread) / (1 + z * z / count)
