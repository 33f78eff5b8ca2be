"""Denials by feed: one type of event from one source. A rate across feeds would mean nothing."""

from dataclasses import dataclass
from datetime import timedelta

from console.pages.breakdowns import Share, breakdown
from console.pages.periods import Period
from console.pages.selections import Selection
from ingest.detectors.denials import BASELINE
from ingest.detectors.windows import floor

_MOST = 50


@dataclass(frozen=True)
class DenyFeed:
    share: Share
    # It reports denials only, so nothing tells what they are a share of.
    counts_only: bool

    @property
    def name(self) -> str:
        return "/".join(self.share.values)


def deny_feeds(selection: Selection) -> list[DenyFeed]:
    """The busiest first. One that allowed anything in the day before has a rate, if only 100%."""
    period = selection.period
    since = floor(period.start - BASELINE, timedelta(hours=1))
    fleets = {name: values for name, values in selection.equals.items() if name == "fleet"}
    everything = Selection(selection.actor, Period(since, period.end), fleets)
    allowing = {group.key for group in everything.allowed.groups("type", "source")}
    shares = breakdown(selection, "type", "source", limit=_MOST, compare=True).shares
    shares.sort(key=lambda share: (-share.decided, share.values))
    return [DenyFeed(share, share.values not in allowing) for share in shares]
