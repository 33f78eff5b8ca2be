"""When a share of denials is too high to be chance or habit."""

from dataclasses import dataclass
from math import sqrt

from ingest.store.interface import Totals

# With less history than this, the usual rate is unknown and the fixed limit applies.
MIN_BASELINE = 100
# Times `min_denials`: what one stubborn session, or one small part of a feed, needs to page.
PAGE_FACTOR = 3


def usual_rate(baseline: Totals) -> float | None:
    return baseline.deny_rate if baseline.decided >= MIN_BASELINE else None


@dataclass(frozen=True)
class RateTest:
    # Denials come in clumps, as one session retries, so a handful proves nothing at any rate.
    min_denials: float = 20
    fixed_limit: float = 0.2
    # A spike multiplies the odds of a denial by so much, and adds at least so much to the rate.
    odds_factor: float = 3
    min_rise: float = 0.05

    @property
    def lowest_limit(self) -> float:
        """No baseline gives a lower one."""
        return min(self.fixed_limit, self.min_rise)

    def limit(self, baseline: Totals) -> float:
        """The highest deny rate that is still normal. A short history gives a looser limit."""
        if usual_rate(baseline) is None:
            return self.fixed_limit
        usual = _wilson_bound(baseline, z=1)
        odds_raised = self.odds_factor * usual / (1 + (self.odds_factor - 1) * usual)
        return min(1.0, max(odds_raised, usual + self.min_rise))

    def is_spike(self, window: Totals, limit: float) -> bool:
        return window.denied >= self.min_denials and _wilson_bound(window, z=-2) > limit

    def is_calm(self, window: Totals, limit: float) -> bool:
        """Too few decisions are neither a spike nor calm: no data is never recovery."""
        return window.decided >= self.min_denials and window.denied <= limit * window.decided


def _wilson_bound(totals: Totals, z: float) -> float:
    count, rate = totals.decided, totals.denied / totals.decided
    spread = z * sqrt(rate * (1 - rate) / count + z * z / (4 * count * count))
    return (rate + z * z / (2 * count) + spread) / (1 + z * z / count)
