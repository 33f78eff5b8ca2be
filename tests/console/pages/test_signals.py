"""Overview, Denies and Events."""

import json
import os
import re
import subprocess
import sys
from html import unescape

import pytest

from console.templatetags.formats import marked, percent
from fleet.toggles.actions import set_toggle
from tests.support.programs import find_program
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

CALM = "Nothing needs a decision"


def listed(client, url):
    return client.get(url).context["history"].totals.events


@pytest.fixture
def traffic(send):
    send(6, decision="allow", role="analyst", endpoint="/a")
    send(2, decision="deny", role="analyst", endpoint="/a", reason="budget")
    send(1, decision="deny", role="a&b=c", endpoint="/b", reason="tool_disabled")
    send(3, decision="allow", endpoint="/b", tenant="acme")
    send(5, type="tool_result", role="analyst", excerpt="Needle")


def test_the_commands_of_an_empty_install_work_as_printed(served, signed_in, store, tmp_path):
    find_program("curl")
    client = signed_in("viewer")
    _, curl, python = map(unescape, re.findall("<pre>(.*?)</pre>", client.get("/").text, re.S))
    _, token = create_token(SYSTEM, "runner", "first-runner")
    environment = os.environ | {"SANDWATCH_TOKEN": token, "SANDWATCH_CLIENT_DIR": str(tmp_path)}
    for command in (["sh", "-c", curl], [sys.executable, "-c", python]):
        subprocess.run(command, env=environment, check=True, capture_output=True)
    assert listed(client, "/") == 2


def test_a_dead_feed_never_looks_calm(signed_in, send):
    client = signed_in("viewer")
    send(seconds=600)
    send(seconds=-3600)
    stale = client.get("/").text
    assert "Events have stopped" in stale
    assert CALM not in stale
    send()
    assert CALM in client.get("/").text


def test_an_unconfirmed_toggle_needs_a_decision(signed_in, send, lease):
    send()
    lease("r-slow")
    set_toggle(SYSTEM, kind="disable_tool", target="shell", reason="Drill")
    page = signed_in("viewer").get("/").text
    assert CALM not in page
    assert "not yet r-slow" in page


def test_rates_are_over_decided_events(signed_in, traffic):
    context = signed_in("viewer").get("/denies").context
    shares = {
        share.values: (share.denied, share.decided)
        for breakdown in (*context["breakdowns"], context["combined"])
        for share in breakdown.shares
    }
    assert shares["analyst",] == (2, 8)
    assert shares["/b",] == (1, 4)
    assert shares["budget",] == (2, 12)
    assert shares["budget", "analyst", "/a"] == (2, 8)


def test_nothing_decided_is_not_measured(signed_in, send):
    send(type="tool_result")
    reply = signed_in("viewer").get("/denies")
    assert "The deny rate is not measured" in reply.text
    assert set(reply.context["history"].deny_rate().series[0].values) == {None}


@pytest.mark.parametrize(
    "page",
    [
        "/denies",
        "/denies?decision=allow",
        "/denies?not.role=analyst",
        "/denies?reason=budget",
        "/egress",
        "/tools",
        "/events?not.tenant=acme",
    ],
)
def test_every_count_links_to_that_many_events(signed_in, traffic, send, page):
    send(4, type="egress", decision="allow", destination="a.example.org:443", bytes_out=10)
    send(2, type="egress", decision="deny", destination="b.example.org", reason="egress")
    send(1, type="egress", decision="deny", destination="example.net", source="opa")
    send(2, decision="allow", tool="shell")
    client = signed_in("viewer")
    text = re.sub("<dl.*?</dl>", "", client.get(page).text, flags=re.S)
    links = re.findall(r'href="(/events[^"]+)"[^>]*>(\d+)</a>', text)
    assert len(links) >= 4
    for url, count in set(links):
        assert listed(client, unescape(url)) == int(count), url


def test_every_series_links_to_the_events_that_it_counts(signed_in, traffic):
    client = signed_in("viewer")
    series = json.loads(client.get("/events").context["history"].events().json)["series"]
    totals = [sum(each["values"]) for each in series]
    assert totals == [listed(client, each["url"]) for each in series] == [2, 1, 9, 5]


@pytest.mark.parametrize(
    ("query", "count"),
    [("role=analyst", 13), ("not.role=analyst", 4), ("role=", 3), ("q=needle", 5)],
)
def test_events_are_filtered_by_the_address(signed_in, traffic, query, count):
    assert len(signed_in("viewer").get(f"/events?{query}").context["rows"]) == count


def test_a_new_filter_joins_the_address(signed_in):
    reply = signed_in("viewer").get("/events?range=6h&field=tool&verb=not&value=shell")
    assert reply.url == "/events?range=6h&not.tool=shell"


def test_pages_of_events_miss_and_repeat_nothing(signed_in, send):
    send(70)
    client = signed_in("viewer")
    first = client.get("/events")
    second = client.get("/events" + unescape(re.search('rel="next" href="(.*?)"', first.text)[1]))
    ids = [row.event.id for page in (first, second) for row in page.context["rows"]]
    assert len(ids) == len(set(ids)) == 70


def test_a_person_sees_only_their_tenants(signed_in, traffic):
    client = signed_in("viewer", tenants=["acme"])
    assert [listed(client, path) for path in ("/", "/denies", "/events")] == [3, 3, 3]


def test_sandbox_text_is_escaped_and_its_markers_set_off():
    assert marked("<b>[redacted:password]\u202e") == (
        '&lt;b&gt;<mark class="redacted">[redacted:password]</mark>\\u202e'
    )


def test_rounding_never_gives_none_or_all():
    assert list(map(percent, (0, 1e-6, 0.99999, 1))) == ["0%", "<0.1%", ">99.9%", "100%"]
