"""What needs a decision, then how the fleet is doing."""

from collections import Counter

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from console.nodes.timekeeping import unheard_since
from console.pages.access import page
from console.pages.breakdowns import breakdown
from console.pages.charts import History
from console.pages.feed import feed_of
from console.pages.marks import marks_in
from console.pages.periods import requested_period
from console.pages.policy.approvals import waiting_deploys, waiting_grants
from console.pages.selections import Selection
from console.pages.signals.deny_feeds import deny_feeds
from fleet.runners.queries import list_runners
from fleet.toggles.queries import list_toggles, rollout
from runbooks.alerts.queries import UNRESOLVED, by_urgency, list_alerts
from runbooks.detection.coverage import coverage, stopped_since, unmeasured
from runbooks.notifications.queries import failing_channels
from trust.actors import Actor

_MOST_ALERTS = 10
_ROWS = 5


@page()
def overview(request: HttpRequest, actor: Actor) -> HttpResponse:
    period, feed = requested_period(request.GET), feed_of(actor)
    toggles = [(toggle, rollout(actor, toggle)) for toggle in list_toggles(actor, in_force=True)]
    alerts = by_urgency(list_alerts(actor, status=UNRESOLVED))
    context = {
        "feed": feed,
        "failing_channels": failing_channels(actor),
        "detection_stopped_at": stopped_since(),
        "beat_unheard_since": unheard_since(),
        "alerts": list(alerts[:_MOST_ALERTS]),
        "unconfirmed": [(toggle, spread) for toggle, spread in toggles if not spread.complete],
        "confirmed": [(toggle, spread) for toggle, spread in toggles if spread.complete],
        "deploys": list(waiting_deploys(actor)[:_ROWS]),
        "grants": list(waiting_grants(actor)[:_ROWS]),
        "runners": dict(Counter(runner.status.value for runner in list_runners(actor))),
    }
    if feed.last_event_at is None:
        return render(request, "pages/welcome.html", context | {"refresh_seconds": 2})
    selection, states = Selection(actor, period), coverage(actor)
    # A rate is one feed's, so the busiest stands for the fleet.
    feeds = deny_feeds(selection)
    selection = feeds[0].share.selection if feeds else selection
    context |= {
        "feeds": feeds,
        "unmeasured": sorted({each.signal for each in states if unmeasured(states, each.signal)}),
        "period": period,
        "refresh_seconds": period.refresh_seconds,
        "selection": selection,
        "history": History(selection, marks_in(actor, period)),
        "breakdowns": [breakdown(selection, name, limit=_ROWS) for name in ("reason", "tool")],
    }
    return render(request, "pages/overview.html", context)
