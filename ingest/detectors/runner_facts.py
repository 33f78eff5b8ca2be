"""What the control protocol knows of a runner, for the detector that watches their health."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, kw_only=True)
class RunnerFacts:
    name: str
    last_seen: datetime
