"""What was still in force, or still awaited a second person, when the period ended."""

from collections.abc import Callable
from datetime import datetime

from django.db.models import QuerySet

from evidence.reviews.comparison import MAX_LISTED, Comparison, Measure, table, to_decide
from evidence.reviews.format import Row, Section
from evidence.reviews.frames import Frame
from evidence.reviews.periods import local
from evidence.reviews.values import count
from fleet.reviews.models import ExceptionRecord
from fleet.reviews.queries import list_exceptions
from fleet.toggles.models import Toggle
from fleet.toggles.queries import list_toggles
from runbooks.silences.models import Silence
from runbooks.silences.queries import list_silences


def in_force(both: Comparison) -> Section:
    now = both.now

    def terms(since: datetime, until: datetime | None) -> list[str]:
        return [local(since, now.zone), local(until, now.zone) if until else "No end"]

    toggles = [
        Row(
            [str(each), each.reason, each.created_by, *terms(each.created_at, each.expires_at)],
            f"/toggles/{each.pk}",
        )
        for each in _toggles(now)
    ]
    silences = [
        Row([str(each), each.reason, each.owner, *terms(each.created_at, each.expires_at)])
        for each in _silences(now)
    ]
    columns = ["Reason", "By", "Since", "Until"]
    return Section(
        key="in_force",
        title="Toggles and silences in force",
        highlights=[
            *to_decide(
                len(toggles),
                "toggle is still in force: lift it, or make it policy",
                "toggles are still in force: lift them, or make them policy",
                "/toggles",
            ),
            *to_decide(
                len(silences), "silence is still in force", "silences are still in force", ""
            ),
        ],
        metrics=[
            both.metric("toggles", "Toggles in force", _counting(_toggles), "/toggles"),
            both.metric("silences", "Silences in force", _counting(_silences)),
        ],
        charts=[both.chart("Toggles in force", _counting(_toggles))],
        tables=[
            table("toggles", "Toggles", ["Toggle", *columns], toggles, "", MAX_LISTED),
            table("silences", "Silences", ["Silence", *columns], silences, "", MAX_LISTED),
        ],
    )


def exceptions(both: Comparison) -> Section:
    waiting = both.metric(
        "exceptions", "Exceptions awaiting review", _counting(_exceptions), "/approvals"
    )
    rows = [
        Row(
            [
                each.summary,
                each.get_kind_display(),
                each.actor,
                local(each.created_at, both.now.zone),
            ],
            "/approvals",
        )
        for each in _exceptions(both.now)
    ]
    columns = ["Exception", "Kind", "By", "Since"]
    return Section(
        key="exceptions",
        title="Exceptions awaiting a second person",
        highlights=to_decide(
            len(rows),
            "exception awaits a second person",
            "exceptions await a second person",
            "/approvals",
        ),
        metrics=[waiting],
        charts=[both.chart(waiting.label, _counting(_exceptions))],
        tables=[table("exceptions", "Exceptions", columns, rows, "", MAX_LISTED)],
    )


def _counting(rows: Callable[[Frame], QuerySet[Toggle | Silence | ExceptionRecord]]) -> Measure:
    return lambda frame: count(rows(frame).count())


def _toggles(frame: Frame) -> QuerySet[Toggle]:
    end = frame.span.end
    set_by_then = list_toggles(frame.actor).filter(frame.in_fleet, created_at__lt=end)
    return set_by_then.exclude(lifted_at__lt=end).exclude(expires_at__lt=end).order_by("id")


def _silences(frame: Frame) -> QuerySet[Silence]:
    end = frame.span.end
    silences = list_silences(frame.actor).filter(frame.in_fleet)
    return silences.filter(created_at__lt=end, expires_at__gte=end).order_by("id")


def _exceptions(frame: Frame) -> QuerySet[ExceptionRecord]:
    made = list_exceptions(frame.actor).filter(created_at__lt=frame.span.end)
    return made.exclude(reviewed_at__lt=frame.span.end).order_by("id")
