"""What the server knows of a runner, for the detector that watches their health."""

from dataclasses import dataclass
from datetime import datetime, timedelta


@dataclass(frozen=True, kw_only=True)
class RunnerFacts:
    name: str
    # Whether it takes part in the control protocol, and so is heard from even when it is idle.
    enrolled: bool = True
    # Since when it should have been heard from, and has not.
    silent_since: datetime | None = None
    # Since when a newer state has been waiting for its confirmation.
    stale_since: datetime | None = None
    # Numbers that its `seq` skipped, and when the latest was noticed.
    missing: int = 0
    gap_at: datetime | None = None
    # How far its clock is ahead of the server's, and since when that has been more than slight.
    skew: timedelta = timedelta()
    skewed_since: datetime | None = None
