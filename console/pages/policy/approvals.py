"""All that waits for a second person."""

from dataclasses import dataclass

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from console.pages.access import button, page
from console.pages.forms import chosen, typed
from console.pages.paging import newest_first
from fleet.deploys.models import Deploy
from fleet.deploys.queries import list_deploys
from fleet.grants.models import REQUEST_LIFETIME, Grant
from fleet.grants.queries import list_grants
from fleet.reviews.actions import review_exception
from fleet.reviews.models import ExceptionRecord
from fleet.reviews.queries import get_exception, list_exceptions, why_not_review
from trust.actors import Actor
from trust.people.invitations import read_sponsors

_Kind = ExceptionRecord.Kind
_PAGE_OF: dict[str, str] = {
    _Kind.TOGGLE_LIFTED: "toggle",
    _Kind.AUTO_CONTAINMENT: "toggle",
    _Kind.ROLLBACK: "deploy",
    _Kind.DEPLOY_ALONE: "deploy",
    _Kind.BREAK_GLASS: "grant",
}


@dataclass(frozen=True)
class Review:
    exception: ExceptionRecord
    # Why the reader cannot review it; empty if they can.
    why_not: str

    @property
    def url(self) -> str:
        if name := _PAGE_OF.get(self.exception.kind):
            return reverse(name, args=[self.exception.subject])
        return reverse("exception", args=[self.exception.pk])


def review_of(actor: Actor, exception: ExceptionRecord | None) -> Review | None:
    return Review(exception, why_not_review(actor, exception)) if exception else None


def waiting_deploys(actor: Actor) -> QuerySet[Deploy]:
    return list_deploys(actor, status=Deploy.Status.WAITING)


def waiting_grants(actor: Actor) -> QuerySet[Grant]:
    fresh = timezone.now() - REQUEST_LIFETIME
    return list_grants(actor).filter(started_at=None, revoked_at=None, requested_at__gt=fresh)


def count_waiting(actor: Actor) -> int:
    """In one query, since every page shows it."""
    deploys, grants = (
        rows.order_by().values("pk") for rows in (waiting_deploys(actor), waiting_grants(actor))
    )
    return deploys.union(grants, all=True).count()


@page()
def approvals(request: HttpRequest, actor: Actor) -> HttpResponse:
    tabs = ["open", "answered", "reviewed"]
    tab = chosen(request, "show", tabs)
    context: dict[str, object] = {"tabs": tabs, "tab": tab, "refresh_seconds": 5}
    exceptions = list_exceptions(actor, open=tab == "open")
    if tab == "answered":
        asked = list_deploys(actor).filter(replay_record__isnull=False)
        answered = newest_first(request, asked.exclude(status=Deploy.Status.WAITING))
        context |= {"answered": answered.rows, "next_cursor": answered.next_cursor}
        return render(request, "pages/policy/approvals.html", context)
    if tab == "open":
        exceptions = exceptions.exclude(kind=_Kind.DEPLOY_ALONE)
        context |= {
            "deploys": list(waiting_deploys(actor)),
            "grants": list(waiting_grants(actor)),
            "flagged": list(list_deploys(actor, flagged=True)),
        }
    found, sponsors = newest_first(request, exceptions), read_sponsors()
    context |= {
        "reviews": [Review(each, why_not_review(actor, each, sponsors)) for each in found.rows],
        "next_cursor": found.next_cursor,
    }
    return render(request, "pages/policy/approvals.html", context)


@page()
def exception(request: HttpRequest, actor: Actor, exception_id: int) -> HttpResponse:
    """For one whose subject has no page, or may be gone."""
    found = review_of(actor, get_exception(actor, exception_id))
    return render(request, "pages/policy/exception.html", {"review": found})


@button
def review(request: HttpRequest, actor: Actor, exception_id: int) -> str:
    note, justified = typed(request, "note"), "object" not in request.POST
    review_exception(actor, exception_id, note=note, justified=justified)
    return "Ratified." if justified else "Your objection is on record. It undoes nothing."
