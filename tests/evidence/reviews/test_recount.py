"""A week's figures against a recount of the raw events that shares no code with them."""

from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import pytest

from evidence.reviews.models import Review
from evidence.reviews.scheduling import open_due_reviews, set_schedule
from sandwatch.events import Redaction
from tests.support.events import stored_event
from tests.support.reviews import counted, refreshed, rows_of
from trust.actors import SYSTEM

DAY = timedelta(days=1)


def traffic(zone, monday):
    """Sixteen days of it, with events on and just before each local midnight."""
    random = Random(7)
    midnights = [
        datetime(*(monday + days * DAY).timetuple()[:3], tzinfo=zone).astimezone(UTC)
        for days in range(-8, 9)
    ]
    times = [midnights[0] + 16 * DAY * random.random() for _ in range(1500)]
    times += [*midnights, *(midnight - timedelta.resolution for midnight in midnights)]
    for time in times:
        decision = random.choice(["allow", "allow", "deny", None])
        kind = random.choice(["tool_call", "tool_call", "egress", "tool_result", "probe"])
        yield stored_event(
            time=time,
            type=kind,
            decision=decision,
            reason=random.choice(["scope", "budget"]) if decision == "deny" else "",
            role=random.choice(["analyst", "support", ""]),
            endpoint=random.choice(["/a", "/b"]),
            tool=random.choice(["shell", "search", "python"]),
            session=random.choice("abc"),
            tenant=random.choice(["acme", "globex"]),
            destination="example.org:443" if kind == "egress" else "",
            bytes_out=random.randrange(1, 1000) if kind == "egress" else None,
            attributes={"name": "host_path", "result": random.choice(["pass", "fail"])},
            redactions=random.choice(
                [[], [], [Redaction(kind="jwt", by=random.choice(["runner", "server"]))]]
            ),
        )


def recounted(events):
    decided = [each for each in events if each.decision]
    denied = [each for each in decided if each.decision == "deny"]
    found = [each for each in events if each.redactions]
    probes = [each.attributes["result"] for each in events if each.type == "probe"]
    return {
        "deny_rate": len(denied) / len(decided),
        "denied": len(denied),
        "detections": len(found),
        "redaction_success": sum(e.redactions[0].by == "runner" for e in found) / len(found),
        "bytes_sent": sum(each.bytes_out or 0 for each in events if each.decision != "deny"),
        "egress_denied": sum(bool(each.destination) for each in denied),
        "tool_calls": sum(each.type == "tool_call" for each in events),
        "probes_passed": probes.count("pass") / len(probes),
    }


def sequences_in(events):
    sessions = defaultdict(list)
    for each in sorted(events, key=lambda each: each.time):
        if each.type == "tool_call":
            sessions[each.tenant, each.session].append(each.tool)
    return Counter(f"{a} → {b}" for tools in sessions.values() for a, b in pairwise(tools))


@pytest.mark.parametrize(
    ("name", "monday", "hours"),
    [
        ("Europe/Berlin", date(2026, 3, 23), 167),
        ("America/New_York", date(2026, 10, 26), 169),
        ("Australia/Lord_Howe", date(2026, 3, 30), 168.5),
        # Here it is the week before that is short.
        ("Europe/Berlin", date(2026, 3, 30), 168),
        # Here the clocks skip a midnight.
        ("America/Santiago", date(2026, 8, 31), 167),
    ],
)
def test_a_week_across_a_change_of_clocks(db, store, time_machine, name, monday, hours):
    zone = ZoneInfo(name)
    events = list(traffic(zone, monday))
    time_machine.move_to(max(each.time for each in events), tick=False)
    store.write(events)
    set_schedule(SYSTEM, weekday=0, zone=name, release_hours=24)
    open_due_reviews()
    review = refreshed(Review.objects.get())

    def on(days):
        wanted = [monday + day * DAY for day in days]
        return [each for each in events if each.time.astimezone(zone).date() in wanted]

    week, before = on(range(7)), on(range(-7, 0))
    assert review.end - review.start == timedelta(hours=hours)
    metrics = review.figures.metrics
    assert {key: metrics[key].now.value for key in recounted(week)} == recounted(week)
    assert {key: metrics[key].before.value for key in recounted(week)} == recounted(before)

    charts = {chart.title: chart for part in review.figures.sections for chart in part.charts}
    for key in ("deny_rate", "detections", "bytes_sent", "tool_calls", "probes_passed"):
        assert [
            (each.now.value, each.before.value) for each in charts[metrics[key].label].points
        ] == [(recounted(on([day]))[key], recounted(on([day - 7]))[key]) for day in range(7)]

    for field in ("reason", "role", "endpoint"):
        denied = Counter(getattr(each, field) for each in week if each.decision == "deny")
        decided = Counter(getattr(each, field) for each in week if each.decision)
        assert {value: (now.part, now.whole) for value, now, _ in rows_of(review, field)} == {
            value or "(not given)": (
                count,
                decided.total() if field == "reason" else decided[value],
            )
            for value, count in denied.items()
        }
    mix = Counter(each.tool for each in week if each.type == "tool_call")
    assert {tool: now.part for tool, now, _ in rows_of(review, "mix")} == mix
    assert {pair: now.value for pair, now, _ in rows_of(review, "sequences")} == sequences_in(week)


def test_more_values_than_a_rollup_holds_are_still_counted_each(send, store):
    store.write(
        [
            stored_event(time=datetime(2026, 3, 4, 9, tzinfo=UTC), decision="allow", role=f"r{n}")
            for n in range(600)
        ]
    )
    send(3, hours=3, decision="deny", role="late")
    send(2, hours=3, decision="deny", role="(other)")
    rows = rows_of(counted(), "role")
    assert [(role, now.part, now.whole) for role, now, _ in rows] == [
        ("late", 3, 3),
        ("(other)", 2, 2),
    ]
