"""Whether each detector is watching, learning or blind."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from django.db.models import Max
from django.utils import timezone

from ingest.detectors.findings import Span
from runbooks.detection.models import Fault, MetNeed, Watch
from runbooks.tuning.queries import Tuned, tuned_detectors
from trust.actors import Actor, Right

State = Literal["watching", "learning", "blind", "off", "failing"]

# A detector whose need has not been met for so long is blind again.
MEMORY = timedelta(days=7)
STOPPED = timedelta(minutes=2)
_FAULT_SHOWN_FOR = timedelta(minutes=15)


@dataclass(frozen=True, kw_only=True)
class Coverage:
    detector: str
    label: str
    signal: str
    fleet: str
    state: State
    # For want of what it is blind, or with what error it fails.
    detail: str = ""
    learning_until: datetime | None = None

    @property
    def measures(self) -> bool:
        return self.state in ("watching", "learning")


def coverage(actor: Actor, span: Span | None = None) -> list[Coverage]:
    """For each fleet and detector: now, or by the end of `span`."""
    actor.require(Right.VIEW)
    now = timezone.now()
    span = Span(span.start, min(span.end, now)) if span else Span(now, now)
    met = {(row.fleet, row.need): row for row in MetNeed.objects.all()}
    faults = Fault.objects.filter(time__range=(span.end - _FAULT_SHOWN_FOR, span.end))
    errors = {(fault.fleet, fault.detector): fault.error for fault in faults}
    return [
        _coverage(
            fleet,
            tuned,
            span,
            met.get((fleet, str(tuned.detector.need))),
            errors.get((fleet, tuned.detector.name), ""),
        )
        for fleet in Watch.objects.order_by("fleet").values_list("fleet", flat=True)
        for tuned in tuned_detectors(fleet)
    ]


def unmeasured(found: list[Coverage], signal: str) -> str:
    """Why no detector of the signal measures any fleet; empty if one does."""
    own = [each for each in found if each.signal == signal]
    if any(each.measures for each in own):
        return ""
    wanted = sorted({each.detail for each in own if each.state == "blind"}, key=len)
    return wanted[0] if wanted else "its detectors are off or failing" if own else "no events yet"


def stopped_since() -> datetime | None:
    """When the detectors last ran, if that is too long ago."""
    last: datetime | None = Watch.objects.aggregate(last=Max("judged_at"))["last"]
    return last if last and timezone.now() - last > STOPPED else None


def _coverage(fleet: str, tuned: Tuned, span: Span, met: MetNeed | None, error: str) -> Coverage:
    detector, detail, until = tuned.detector, "", None
    state: State = "watching"
    if not tuned.enabled:
        state = "off"
    elif error:
        state, detail = "failing", error
    elif not met or met.first_at > span.end or span.start - met.last_at > MEMORY:
        state, detail = "blind", f"no {detector.need}"
    elif span.end - met.first_at < detector.learning:
        state, until = "learning", met.first_at + detector.learning
    return Coverage(
        detector=detector.name,
        label=detector.label,
        signal=detector.signal,
        fleet=fleet,
        state=state,
        detail=detail,
        learning_until=until,
    )
