from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from evidence.reviews import preparing
from evidence.reviews.actions import recount, request_review
from evidence.reviews.models import Review
from evidence.reviews.scheduling import set_schedule
from evidence.tasks import count_reviews, open_reviews
from ingest.store.interface import StoreUnavailable
from tests.support.policy import RESPONDER, deployed, saved
from tests.support.reviews import counted, signed
from trust.actors import SYSTEM
from trust.errors import Invalid

HOUR, DAY = timedelta(hours=1), timedelta(days=1)


def prepared(kind, runs=1):
    for _ in range(runs):
        open_reviews()
        count_reviews()
    return list(Review.objects.filter(kind=kind).order_by("id"))


def test_a_week_is_prepared_once_it_has_settled_and_missed_weeks_follow(send, time_machine):
    send(decision="deny")
    time_machine.move_to(datetime(2026, 3, 9, 0, 4, tzinfo=UTC), tick=False)
    assert prepared("weekly") == []
    time_machine.shift(timedelta(minutes=2))
    (first,) = prepared("weekly", runs=2)
    assert (first.title, first.status) == ("Week of Mar 2 to Mar 8, 2026", "draft")
    time_machine.shift(15 * DAY)
    assert [each.start.day for each in prepared("weekly", runs=4)] == [2, 9, 16]


def test_a_new_day_and_zone_leave_no_gap(send, time_machine):
    send(hours=100)
    (first,) = prepared("weekly")
    set_schedule(SYSTEM, weekday=4, zone="Asia/Kolkata", release_hours=24)
    time_machine.shift(10 * DAY)
    _, second, third = prepared("weekly", runs=3)
    assert (second.start, third.start) == (first.end, second.end)
    assert third.end == datetime(2026, 3, 12, 18, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [({"weekday": 7}, "weekday"), ({"zone": "../x"}, "time zone"), ({"release_hours": 0}, "hours")],
)
def test_a_bad_schedule_names_its_cause(db, terms, cause):
    with pytest.raises(Invalid, match=cause):
        set_schedule(SYSTEM, **{"weekday": 0, "zone": "UTC", "release_hours": 1} | terms)


def test_a_release_is_its_fleet_before_against_after(send, time_machine):
    began = timezone.now()
    send(4, decision="allow")
    deployed(saved("search"))
    time_machine.shift(timedelta(seconds=20))
    release = deployed(saved("search", "shell"))
    time_machine.shift(3 * HOUR)
    send(2, decision="deny")
    send(9, decision="allow", fleet="staging")
    assert prepared("release") == []
    deployed(saved("shell"))
    time_machine.shift(HOUR)
    (review,) = prepared("release", runs=2)
    assert (review.deploy, review.end - review.start) == (release, 3 * HOUR)
    assert (review.previous_start, review.previous_end) == (began - 3 * HOUR, began)
    rate = review.figures.metrics["deny_rate"]
    assert (rate.before.value, rate.now.value) == (0, 1)
    assert sum(each.text.startswith("Deployed") for each in review.figures.changes) == 2
    time_machine.shift(DAY)
    assert [each.end - each.start for each in prepared("release")] == [3 * HOUR, DAY]


def test_a_releases_gate_is_judged_in_its_fleet_by_the_next_review_of_all(send, time_machine):
    deployed(saved("search"))
    time_machine.shift(DAY + HOUR)
    signed(prepared("release")[0])
    time_machine.shift(DAY)
    send(5, decision="allow")
    send(5, decision="deny", fleet="staging")
    (outcome,) = counted().figures.outcomes
    assert (outcome.result, outcome.measured.whole) == ("met", 5)


def test_a_count_that_fails_says_why_and_is_tried_again(send, store, time_machine, monkeypatch):
    def away(*arguments, **options):
        raise StoreUnavailable("The store is away.")

    request_review(RESPONDER, start=timezone.now() - DAY, end=timezone.now())
    with monkeypatch.context() as patch:
        patch.setattr(store, "aggregate", away)
        count_reviews()
    assert Review.objects.get().error == "The store is away."
    time_machine.shift(preparing.CLAIM)
    (review,) = prepared("on_demand")
    assert (review.status, review.error) == ("draft", "")


def test_a_recount_asked_for_during_a_count_is_not_lost(send, monkeypatch):
    measure = preparing.measure

    def interrupted(review):
        figures = measure(review)
        send(decision="deny")
        recount(RESPONDER, review.pk)
        return figures

    with monkeypatch.context() as patch:
        patch.setattr(preparing, "measure", interrupted)
        assert counted().status == "counting"
    assert prepared("on_demand")[0].figures.metrics["denied"].now.value == 1
