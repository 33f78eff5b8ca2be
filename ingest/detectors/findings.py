"""What detectors return."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

Severity = Literal["page", "ticket"]


@dataclass(frozen=True)
class Span:
    start: datetime
    end: datetime


@dataclass(frozen=True, kw_only=True)
class Finding:
    signal: str
    # Findings with one key are one incident, and join one alert.
    key: str
    severity: Severity
    # A sentence with numbers.
    title: str
    fleet: str = ""
    tenant: str = ""
    # When the trouble itself took place, in event time.
    span: Span
    # How many events are at fault. An alert keeps the title of its largest finding.
    count: int
    # The event fields that select what was measured, and those that explain most of the trouble.
    series: Mapping[str, str] = field(default_factory=dict)
    culprit: Mapping[str, str] = field(default_factory=dict)
    figures: Mapping[str, float | None] = field(default_factory=dict)
