"""The Tools page, and the traces that it leads to."""

import re
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from console.pages.traces import trace_url
from tests.support.events import stored_event


@pytest.fixture
def session(store):
    """Stores one call a second, and returns them."""

    def write(name, tools, **fields):
        start = timezone.now() - timedelta(minutes=20)
        calls = [
            stored_event(time=start + timedelta(seconds=n), session=name, tool=tool, **fields)
            for n, tool in enumerate(tools)
        ]
        store.write(calls)
        return calls

    return write


def traced(reply):
    return [row.event.tool for row, _ in reply.context["steps"]]


def follow(client, reply, way):
    link = re.search(f'rel="{way}" href="(.*?)"', reply.text)
    return link and client.get("/sessions" + unescape(link[1]))


def test_the_mix_shows_tools_that_came_and_went(signed_in, send):
    send(4, seconds=5000, tool="gone")
    send(3, tool="shell")
    send(1, tool="search")
    send(9, type="tool_result", tool="shell")
    rows = signed_in("viewer").get("/tools").context["rows"]
    assert [(row.name, row.share, row.share_before) for row in rows] == [
        ("shell", 0.75, 0),
        ("search", 0.25, 0),
        ("gone", 0, 1),
    ]


def test_sequences_stay_within_a_session_and_open_its_trace(signed_in, session):
    session("s", ["read", "send", "read", "send"], tenant="acme")
    session("s", ["read", "list"], tenant="other")
    client = signed_in("viewer")
    common = client.get("/tools").context["common"]
    assert [(step.first, step.then, step.count, step.share) for step, _ in common] == [
        ("read", "send", 2, 2 / 3),
        ("read", "list", 1, 1 / 3),
        ("send", "read", 1, 1),
    ]
    assert traced(client.get(common[1][1])) == ["read", "list"]


def test_sequences_without_sessions_are_not_measured(signed_in, send):
    client = signed_in("viewer")
    assert "Tool use is not measured" in client.get("/tools").text
    send(2, tool="shell")
    assert "Not measured: no call in this period has both" in client.get("/tools").text


def test_a_coarse_clock_does_not_shuffle_a_trace(signed_in, store):
    same = {"session": "s", "time": timezone.now()}
    store.write([stored_event(id=str(9 - n), seq=n, tool=str(n), **same) for n in range(3)])
    assert traced(signed_in("viewer").get("/sessions?session=s")) == ["0", "1", "2"]


def test_a_long_trace_opens_at_the_moment_and_can_be_walked_whole(signed_in, session):
    tools = [str(n) for n in range(500)]
    calls = session("s", tools)
    client = signed_in("viewer")
    opened = client.get(trace_url("s", "", calls[150].time))
    assert traced(opened) == tools[50:350]
    assert opened.text.count('aria-current="step"') == 1
    earlier, later = follow(client, opened, "prev"), follow(client, opened, "next")
    assert (traced(earlier)[0], traced(later)) == ("0", tools[350:])
    assert (follow(client, earlier, "prev"), follow(client, later, "next")) == (None, None)


def test_a_trace_keeps_to_the_readers_tenants(signed_in, session):
    session("s", ["theirs"], tenant="other")
    session("s", ["ours"], tenant="acme")
    client = signed_in("responder", tenants=["acme"])
    reply = client.get("/sessions?session=s")
    assert traced(reply) == ["ours"]
    assert reply.context["invalidation"] == "kind=invalidate_sessions&tenant=acme&session=s"
    assert "No events of this session" in client.get("/sessions?session=s&tenant=other").text


@pytest.mark.parametrize(
    "query", ["", "session=s&at=soon", "session=s&at=9999-12-31", "session=s&cursor=x"]
)
def test_a_bad_address_of_a_trace_is_refused(signed_in, query):
    assert signed_in("viewer").get(f"/sessions?{query}").status_code == 400
