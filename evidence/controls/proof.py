"""The evidence that one boundary was enforced."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import TextChoices


class State(TextChoices):
    ENFORCED = "enforced", "Enforced"
    UNPROVEN = "unproven", "No recent evidence"
    FAILING = "failing", "Failing"


@dataclass(frozen=True, kw_only=True)
class Evidence:
    metric: str
    # Over the days that count as recent: `count`, of `among`. None if it was not measured.
    count: int | None = None
    among: int | None = None
    wanting: str = ""
    # The latest sign, within those days, that it held.
    latest: str = ""
    latest_at: datetime | None = None
    path: str = ""
    # Signs that it did not hold.
    faults: tuple[str, ...] = ()

    @property
    def state(self) -> State:
        return (
            State.FAILING if self.faults else State.ENFORCED if self.latest_at else State.UNPROVEN
        )

    @property
    def reading(self) -> str:
        if self.count is None:
            return f"not measured ({self.wanting})"
        return f"{self.count:,}" if self.among is None else f"{self.count:,} of {self.among:,}"
