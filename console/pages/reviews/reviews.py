"""The list of reviews, what is to come, and the action items that are open."""

from calendar import day_name
from datetime import timedelta
from zoneinfo import ZoneInfo

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone

from console.pages.access import READ_AND_WRITE, Attempt, button, page
from console.pages.forms import typed, whole_number
from console.pages.paging import newest_first
from console.pages.reviews.fields import typed_time
from console.pages.zones import zone_names
from evidence.reviews.actions import request_review
from evidence.reviews.follow_ups import close_item
from evidence.reviews.queries import current_schedule, list_items, list_reviews
from evidence.reviews.scheduling import planned_reviews, set_schedule
from trust.actors import Actor, Right


@page(*READ_AND_WRITE)
def reviews(request: HttpRequest, actor: Actor) -> HttpResponse:
    attempt, schedule = Attempt(), current_schedule()
    zone = ZoneInfo(schedule.zone)
    if request.method == "POST":
        with attempt.catching():
            if typed(request, "form") == "schedule":
                return _reschedule(request, actor)
            start, end = (typed_time(request, name, zone) for name in ("start", "end"))
            return redirect(
                request_review(actor, start=start, end=end, tenant=typed(request, "tenant")).path
            )
    # The field has no seconds, and the review is to reach up to now.
    end = timezone.now().astimezone(zone) + timedelta(minutes=1)
    context = {
        "attempt": attempt,
        "refused": typed(request, "form"),
        "reviews": newest_first(request, list_reviews(actor).defer("figures_json", "frozen")),
        "planned": planned_reviews(actor),
        "items": list_items(actor, open=True).order_by("id"),
        "today": end.date(),
        "schedule": schedule,
        "weekdays": list(enumerate(day_name)),
        "zones": zone_names(),
        "start": f"{end - timedelta(days=7):%Y-%m-%dT%H:%M}",
        "end": f"{end:%Y-%m-%dT%H:%M}",
        "tenants": actor.scope.as_list(),
        "may_review": actor.may(Right.REVIEW),
        "may_schedule": actor.may(Right.ADMINISTER) and actor.scope.covers(""),
    }
    return render(request, "pages/reviews/reviews.html", context, status=attempt.status)


@button
def close(request: HttpRequest, actor: Actor, item_id: int) -> str:
    close_item(actor, item_id)
    return "The action item is done."


def _reschedule(request: HttpRequest, actor: Actor) -> HttpResponse:
    numbers = {name: whole_number(request.POST, name) or 0 for name in ("weekday", "release_hours")}
    schedule = set_schedule(actor, zone=typed(request, "zone"), **numbers)
    messages.success(request, f"Reviews are prepared {schedule}.")
    return redirect("reviews")
