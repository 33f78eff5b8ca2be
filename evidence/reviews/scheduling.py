"""Which reviews fall due by themselves: each week's, and each release's."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import groupby
from zoneinfo import ZoneInfo

from django.db import IntegrityError, transaction
from django.utils import timezone

from evidence.reviews import periods
from evidence.reviews.actions import open_review
from evidence.reviews.models import Review, Schedule
from evidence.reviews.queries import current_schedule
from fleet.bundles.models import label_of
from fleet.deploys.models import Deploy
from ingest.detectors.findings import Span
from ingest.queries import aggregate_events
from ingest.store.interface import Filter, total
from trust.actors import SYSTEM, Actor, Right
from trust.audit.log import record
from trust.errors import Invalid

# Time for a period's last events to arrive.
SETTLE = timedelta(minutes=5)
# Deploys to one fleet that follow each other this closely are one release.
_TOGETHER = timedelta(minutes=1)
_LOOK_BACK = timedelta(days=30)
_MOST_RELEASE_HOURS = 168


@dataclass(frozen=True)
class Planned:
    title: str
    span: Span
    before: Span
    terms: dict[str, object] = field(default_factory=dict)

    @property
    def due_at(self) -> datetime:
        return self.span.end + SETTLE


@transaction.atomic
def set_schedule(actor: Actor, *, weekday: int, zone: str, release_hours: int) -> Schedule:
    actor.require(Right.ADMINISTER, tenant="")
    if weekday not in range(7):
        raise Invalid("The weekday is from 0, for Monday, to 6.")
    if not 1 <= release_hours <= _MOST_RELEASE_HOURS:
        raise Invalid(f"A release is compared over 1 to {_MOST_RELEASE_HOURS} hours.")
    terms = {
        "weekday": weekday,
        "zone": periods.checked_zone(zone).key,
        "release_hours": release_hours,
    }
    schedule, _ = Schedule.objects.update_or_create(pk=1, defaults=terms)
    record(actor, "review.scheduled", str(schedule), release_hours=release_hours)
    return schedule


def planned_reviews(actor: Actor) -> list[Planned]:
    """The next week's and those of releases that have none yet, soonest first."""
    actor.require(Right.VIEW)
    if not actor.scope.covers(""):
        return []
    schedule = current_schedule()
    return sorted([_next_week(schedule), *_releases(schedule)], key=lambda each: each.due_at)


def open_due_reviews() -> None:
    """After an outage each run opens one missed week, until none is left."""
    zone = current_schedule().zone
    for each in planned_reviews(SYSTEM):
        if each.due_at <= timezone.now():
            # The constraints turn away a second worker.
            with suppress(IntegrityError), transaction.atomic():
                open_review(
                    SYSTEM, each.span, each.before, title=each.title, zone=zone, **each.terms
                )


def _next_week(schedule: Schedule) -> Planned:
    zone = ZoneInfo(schedule.zone)

    def boundary(moment: datetime, days: float) -> datetime:
        return periods.week_start(moment + days * periods.DAY, schedule.weekday, zone)

    if (
        last := Review.objects.filter(kind=Review.Kind.WEEKLY)
        .order_by("end")
        .values_list("end", flat=True)
        .last()
    ):
        # Where the schedule has changed, one review of another length leaves no gap or overlap.
        span = Span(last, boundary(last, 10.5))
    else:
        start = boundary(timezone.now(), 0)
        span = Span(boundary(start, -1), start)
        if not total(aggregate_events(SYSTEM, Filter(span.start, span.end))).events:
            span = Span(start, boundary(start, 10.5))
    title = f"Week of {periods.dates(span, zone)}"
    return Planned(title, span, periods.previous(span, zone), {"kind": Review.Kind.WEEKLY})


def _releases(schedule: Schedule) -> Iterator[Planned]:
    recent = Deploy.objects.applied().filter(applied_at__gte=timezone.now() - _LOOK_BACK)
    reviewed = set(Review.objects.filter(deploy__in=recent).values_list("deploy", flat=True))
    in_order = recent.select_related("version").defer("replay_record").order_by("fleet", "revision")
    for fleet, deploys in groupby(in_order, lambda deploy: deploy.fleet_id):
        timed = [(deploy, deploy.applied_at) for deploy in deploys if deploy.applied_at]
        began = None
        ends = [*(time for _, time in timed[1:]), None]
        for (deploy, start), replaced in zip(timed, ends, strict=True):
            began = began or start
            length = timedelta(hours=schedule.release_hours)
            length = min(length, replaced - start) if replaced else length
            if length < _TOGETHER:
                continue
            if deploy.pk not in reviewed:
                label = label_of(deploy.version) or "no bundle"
                title = f"Release of {label} to {fleet}, {deploy.mode} mode"
                terms = {"kind": Review.Kind.RELEASE, "fleet": fleet, "deploy": deploy}
                yield Planned(
                    title, Span(start, start + length), Span(began - length, began), terms
                )
            began = None
