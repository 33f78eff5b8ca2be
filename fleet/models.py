"""Where Django finds this package's models."""

from fleet.runners.models import Lease, Receipt, Runner
from fleet.states.models import Fleet, IssuingLock, KnownState, Placement
from fleet.toggles.models import Toggle

__all__ = [
    "Fleet",
    "IssuingLock",
    "KnownState",
    "Lease",
    "Placement",
    "Receipt",
    "Runner",
    "Toggle",
]
