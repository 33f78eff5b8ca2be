"""Alerts, deploys and responders' actions, as marks on a chart."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from django.db.models import Q
from django.urls import reverse

from console.pages.periods import Period
from console.pages.policy.states import look_of
from fleet.deploys.queries import list_deploys
from fleet.toggles.queries import list_toggles
from runbooks.alerts.queries import list_alerts
from trust.actors import Actor

# Of each sort, the newest; more would not fit across a chart.
_MOST = 20
# About as many icons as fit side by side.
_ROOM = 25


@dataclass(frozen=True)
class Mark:
    time: datetime
    label: str
    url: str
    tone: str
    icon: str


def marks_in(actor: Actor, period: Period) -> list[Mark]:
    span = (period.start, period.end)
    marks = [
        _mark("opened", alert.opened_at, f"Alert {alert.pk}: {alert.title}", alert.path)
        for alert in list_alerts(actor).filter(opened_at__range=span)[:_MOST]
    ]
    changed = Q(created_at__range=span) | Q(lifted_at__range=span)
    for toggle in list_toggles(actor).filter(changed)[:_MOST]:
        url = reverse("toggle", args=[toggle.pk])
        marks.append(_mark("set", toggle.created_at, f"{toggle.created_by} set: {toggle}", url))
        if toggle.lifted_at:
            label = f"{toggle.lifted_by} lifted: {toggle}"
            marks.append(_mark("lifted", toggle.lifted_at, label, url))
    for deploy in list_deploys(actor).filter(applied_at__range=span)[:_MOST]:
        label, url = f"{deploy.requested_by} deployed {deploy}", reverse("deploy", args=[deploy.pk])
        marks.append(_mark("applied", deploy.applied_at or deploy.requested_at, label, url))
    within = [mark for mark in marks if period.start <= mark.time < period.end]
    return _thinned(within, (period.end - period.start) / _ROOM)


def _thinned(marks: list[Mark], gap: timedelta) -> list[Mark]:
    """Of one sort that crowd together, the latest stands for all."""
    crowds: list[list[Mark]] = []
    for mark in sorted(marks, key=lambda mark: (mark.icon, mark.time), reverse=True):
        if crowds and crowds[-1][0].icon == mark.icon and crowds[-1][0].time - mark.time < gap:
            crowds[-1].append(mark)
        else:
            crowds.append([mark])
    return [
        replace(mark, label=f"{mark.label} (and {len(rest)} just before)") if rest else mark
        for mark, *rest in sorted(crowds, key=lambda crowd: crowd[0].time)
    ]


def _mark(state: str, time: datetime, label: str, url: str) -> Mark:
    look = look_of(state)
    return Mark(time, label, url, look.tone, look.icon)
