"""One review: reading it, adding to it, and signing it off."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from console.pages.access import READ_AND_WRITE, Attempt, button, is_refresh, page
from console.pages.forms import typed
from console.pages.reviews.fields import TARGET_UNITS, typed_date, typed_target
from evidence.controls.boundaries import BOUNDARIES
from evidence.reviews import actions, documents, follow_ups
from evidence.reviews.format import Bound, Record
from evidence.reviews.models import Review
from evidence.reviews.queries import digest_of, get_review, record_of
from evidence.reviews.sentences import facts_of
from evidence.reviews.values import briefly
from evidence.reviews.verify import was_altered
from trust.actors import Actor, Right
from trust.errors import Invalid


@page(*READ_AND_WRITE)
def review(request: HttpRequest, actor: Actor, review_id: int) -> HttpResponse:
    found, attempt = get_review(actor, review_id), Attempt()
    if request.method == "POST":
        with attempt.catching():
            done, place = _change(request, actor, found)
            messages.success(request, done)
            return redirect(found.path + place)
    if is_refresh(request) and not found.due_at:
        # Its dialogs lie outside what a refresh replaces.
        return HttpResponse(status=204, headers={"HX-Refresh": "true"})
    record = record_of(found) if found.figures_json else None
    may_edit = actor.may(Right.REVIEW) and found.status == "draft"
    context = {
        "review": found,
        "record": record,
        "altered": was_altered(found),
        "attempt": attempt,
        "refused": typed(request, "form"),
        "link": settings.PUBLIC_URL + found.path,
        "may_review": actor.may(Right.REVIEW),
        "may_edit": may_edit,
        "refresh_seconds": 2 if found.due_at else 0,
        "facts": facts_of(record) if record else [],
        **(_choices(request, record) if record and may_edit else {}),
    }
    return render(request, "pages/reviews/review.html", context, status=attempt.status)


@page()
def download(request: HttpRequest, actor: Actor, review_id: int, form: str) -> HttpResponse:
    return documents.download(get_review(actor, review_id), form)


@button
def recount(request: HttpRequest, actor: Actor, review_id: int) -> str:
    actions.recount(actor, review_id)
    return "It is being counted again."


@button
def share(request: HttpRequest, actor: Actor, review_id: int) -> str:
    actions.share(actor, review_id)
    return "It is on its way to the channels that take reviews."


def _change(request: HttpRequest, actor: Actor, found: Review) -> tuple[str, str]:
    """What was done, and where on the page it shows."""
    match typed(request, "form"):
        case "note":
            follow_ups.add_note(actor, found.pk, text=typed(request, "note"))
            return "Note added.", "#follow-ups"
        case "item":
            text, owner = typed(request, "item"), typed(request, "owner")
            follow_ups.add_item(
                actor, found.pk, text=text, owner=owner, due=typed_date(request, "due")
            )
            return "Action item added.", "#follow-ups"
        case "gate":
            _pick_gate(request, actor, found)
            return "Gate picked. The next review will show how it went.", "#gates"
        case "sign":
            actions.sign_off(actor, found.pk, digest=typed(request, "digest"))
            return "Signed off. The figures are frozen.", ""
    raise Invalid("The request names no form of this page.")


def _pick_gate(request: HttpRequest, actor: Actor, found: Review) -> None:
    key = request.POST.get("metric", "")
    metric = record_of(found).figures.metrics.get(key)
    bound: Bound = "at_least" if typed(request, "bound") == "at_least" else "at_most"
    target = typed_target(request, metric.now.unit if metric else "count")
    control, change = typed(request, "control"), typed(request, "change")
    actions.pick_gate(
        actor, found.pk, control=control, change=change, metric=key, bound=bound, target=target
    )


def _choices(request: HttpRequest, record: Record) -> dict[str, object]:
    figures, picked = record.figures, {}
    groups = [(section.title, section.metrics) for section in figures.sections if section.metrics]
    if gate := record.gate:
        picked = {name: getattr(gate, name) for name in ("control", "change", "metric", "bound")}
        picked["target"] = (
            f"{(gate.target.value or 0) / float(TARGET_UNITS[gate.target.unit][1]):.12g}"
        )
    elif (unused := figures.metrics.get("unused_grants")) and unused.now.value:
        # The gate that costs nobody anything.
        picked = {"control": "tool_scopes", "metric": unused.key, "target": "0"}
    return {
        "digest": digest_of(record),
        "owners": follow_ups.possible_owners(record.tenant),
        "boundaries": BOUNDARIES,
        "gate_form": request.POST if typed(request, "form") == "gate" else picked,
        "metric_groups": [
            (
                title,
                [(m.key, m.label, briefly(m.now), TARGET_UNITS[m.now.unit][0]) for m in metrics],
            )
            for title, metrics in [*groups, ("Narrower", figures.more_metrics)]
            if metrics
        ],
    }
