"""What a chart draws is what the raw events add up to."""

import json
import random
from datetime import UTC, datetime, timedelta
from html import unescape
from re import findall

import pytest

from console.pages.periods import RANGES
from sandwatch.events import Redaction
from tests.support.events import stored_event

NOW = datetime(2026, 3, 29, 1, 17, 43, 250000, tzinfo=UTC)
PERIODS = [
    *(f"range={name}" for name in RANGES),
    "from=2026-03-28T23:58:07.5Z&to=2026-03-29T01:03:11Z",
    "from=2026-03-29T01:17:01Z&to=2026-03-29T01:17:40Z",
    # The clocks go forward in between.
    "from=2026-03-28T20:00&to=2026-03-29T03:10&tz=Europe/Paris",
    "from=2025-01-01&to=2026-04-01&tz=Asia/Kathmandu",
]


@pytest.fixture
def events(store, time_machine):
    time_machine.move_to(NOW, tick=False)
    pick = random.Random(6)
    ages = [10 ** pick.uniform(0, 6.8) for _ in range(700)]
    times = [NOW - timedelta(seconds=age) for age in ages]
    edges = [time.replace(minute=0, second=0, microsecond=0) for time in times[:40]]
    found = [Redaction(kind="password", field="excerpt", by="runner")]
    made = [
        stored_event(
            time=time,
            type=pick.choice(["tool_call"] * 3 + ["egress"]),
            decision=(decision := pick.choice(["allow", "allow", "deny", ""])),
            reason=pick.choice([*"abcdef", "tool_disabled"]) if decision == "deny" else "",
            tool=pick.choice([*"stuvwxy", ""]),
            destination=pick.choice(["", "a.example.org", "example.net:443"]),
            bytes_out=pick.randrange(10**10),
            redactions=pick.choice([[], found]),
        )
        for time in [*times, *edges, *(edge - timedelta(microseconds=1) for edge in edges)]
    ]
    store.write(made)
    return made


def charts(client, address):
    text = client.get(address).text
    drawn = [json.loads(unescape(each)) for each in findall('data-chart="(.*?)"', text)]
    return {chart["kind"]: chart for chart in drawn}


def by_bucket(chart, events, amount):
    return [
        sum(amount(event) for event in events if start <= event.time.timestamp() < end)
        for start, end in zip(chart["edges"], chart["edges"][1:], strict=False)
    ]


def heights(chart):
    return [sum(bar) for bar in zip(*(each["values"] for each in chart["series"]), strict=True)]


@pytest.mark.parametrize("period", PERIODS)
def test_every_bar_and_rate_equals_the_raw_events(signed_in, events, period):
    client = signed_in("viewer")
    denies = charts(client, f"/denies?{period}&feed=tool_call/native")
    egress = charts(client, f"/egress?{period}")
    calls = [event for event in events if event.type == "tool_call"]
    outbound = [event for event in events if event.destination]
    for chart, among, amount in [
        (charts(client, f"/events?{period}")["bars"], events, lambda e: 1),
        (charts(client, f"/events?{period}&not.tool=s")["bars"], events, lambda e: e.tool != "s"),
        (charts(client, f"/secrets?{period}")["bars"], events, lambda e: bool(e.redactions)),
        (charts(client, f"/tools?{period}")["bars"], calls, lambda e: 1),
        (denies["bars"], calls, lambda e: e.decision == "deny"),
        (egress["bars"], outbound, lambda e: 1),
        (egress["bytes"], outbound, lambda e: e.bytes_out * (e.decision != "deny")),
    ]:
        assert heights(chart) == by_bucket(chart, among, amount)
        assert sum(heights(chart)) > 0
    rate = denies["rate"]
    denied = by_bucket(rate, calls, lambda e: e.decision == "deny")
    decided = by_bucket(rate, calls, lambda e: bool(e.decision))
    expected = [
        part / whole if whole else None for part, whole in zip(denied, decided, strict=True)
    ]
    assert rate["series"][0]["values"] == expected


@pytest.mark.parametrize("name", RANGES)
def test_a_range_is_as_long_as_its_name_and_holds_the_present(signed_in, events, name):
    edges = charts(signed_in("viewer"), f"/events?range={name}")["bars"]["edges"]
    assert edges[-1] - edges[0] == RANGES[name].total_seconds()
    assert edges[-2] <= NOW.timestamp() < edges[-1]
