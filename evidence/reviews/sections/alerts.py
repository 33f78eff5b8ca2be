"""The alerts opened in the period, and how fast people answered them."""

from datetime import datetime
from functools import partial

from django.db.models import Min, Q

from evidence.reviews.comparison import Comparison, shifts, table, to_decide
from evidence.reviews.format import Row, Section, Value
from evidence.reviews.frames import Frame
from evidence.reviews.values import count, median_seconds
from fleet.deploys.models import Deploy
from fleet.toggles.models import Toggle
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts

_ALL = "/alerts?status=all"
_STAGES = {"acknowledge": "acknowledged", "contain": "contained", "resolve": "resolved"}


def alerts(both: Comparison) -> Section:
    now = both.now
    opened = both.metric("alerts", "Alerts opened", _opened, _ALL)
    times = [
        both.metric(
            f"time_to_{stage}", f"Median time to {stage}", partial(_median, stage=stage), _ALL
        )
        for stage in _STAGES
    ]
    waits = [_waits(now, stage) for stage in _STAGES]
    rows = [
        Row(
            [
                alert.title,
                alert.get_severity_display(),
                *(
                    Value("seconds", each[alert.pk]) if alert.pk in each else "Not done"
                    for each in waits
                ),
                _outcome(alert),
            ],
            alert.path,
        )
        for alert in now.alerts.order_by("severity", "-id")
    ]
    unresolved = list_alerts(now.actor, status=UNRESOLVED).filter(
        now.in_fleet, opened_at__lt=now.span.end
    )
    columns = ["Alert", "Severity", "To acknowledge", "To contain", "To resolve", "Resolution"]
    return Section(
        key="alerts",
        title="Alerts",
        highlights=[
            *to_decide(
                unresolved.count(), "alert is unresolved", "alerts are unresolved", "/alerts"
            ),
            *shifts(opened),
        ],
        metrics=[opened, *times],
        charts=[both.chart(opened.label, _opened)],
        tables=[table("alerts", "Each alert, pages first", columns, rows, "")],
    )


def _outcome(alert: Alert) -> str:
    resolution = alert.get_resolution_display() or "Unresolved"
    escalation = alert.get_escalation_display().lower()
    return f"{resolution}; escalated because {escalation}" if escalation else resolution


def _opened(frame: Frame) -> Value:
    if number := frame.alerts.count():
        return count(number)
    watched = any(each.measures for each in frame.coverage)
    return count(0, frame.silence or ("" if watched else "no detector was watching"))


def _median(frame: Frame, stage: str) -> Value:
    waits = list(_waits(frame, stage).values())
    return median_seconds(waits, frame.alerts.count(), f"no alert was {_STAGES[stage]}")


def _waits(frame: Frame, stage: str) -> dict[int, float]:
    """By alert, the seconds from its opening until it reached the stage."""
    reached: dict[int, datetime | None]
    if stage == "contain":
        reached = dict(_first_containments(frame))
    else:
        reached = dict(frame.alerts.values_list("id", f"{_STAGES[stage]}_at"))
    return {
        alert: max((time - opened_at).total_seconds(), 0)
        for alert, opened_at in frame.alerts.values_list("id", "opened_at")
        if (time := reached.get(alert))
    }


def _first_containments(frame: Frame) -> dict[int, datetime]:
    own = frame.alerts.order_by().values("id")
    merged = dict(Alert.objects.filter(merged_into__in=own).values_list("id", "merged_into"))
    firsts: dict[int, datetime] = {}
    for rows, when in ((Toggle.objects, "created_at"), (Deploy.objects.applied(), "applied_at")):
        answers = rows.filter(Q(alert_id__in=own) | Q(alert_id__in=merged))
        for alert, time in answers.order_by().values_list("alert_id").annotate(Min(when)):
            alert = merged.get(alert, alert)
            firsts[alert] = min(time, firsts.get(alert, time))
    return firsts
