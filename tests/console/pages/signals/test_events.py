import csv
import io
import json
import re
from html import unescape

import pytest


@pytest.fixture
def traffic(send):
    send(3, tool="shell", role="analyst", tenant="acme")
    send(2, tool="search", role="analyst")
    send(1, tool="search", seconds=7200)


def test_facets_count_what_is_selected_and_narrow_either_way(signed_in, traffic):
    client = signed_in("viewer")
    facets = {each.field: each.values for each in client.get("/events").context["facets"]}
    assert [(each.value, each.events) for each in facets["tool"]] == [("shell", 3), ("search", 2)]
    assert "reason" not in facets
    shell = facets["tool"][0]
    listed = [len(client.get(way.url).context["rows"]) for way in (shell.only, shell.without)]
    assert listed == [3, 2]


def test_the_tail_keeps_the_filter_and_reads_every_second(signed_in, traffic):
    context = signed_in("viewer").get("/events?tail=1&tool=shell").context
    assert (len(context["rows"]), context["refresh_seconds"]) == (3, 1)


@pytest.mark.filterwarnings("ignore:StreamingHttpResponse must consume")
def test_the_downloads_hold_what_the_page_lists(signed_in, traffic):
    client = signed_in("viewer")
    page = client.get("/events?not.tool=shell&tz=Asia/Tokyo")
    table, lines = (
        b"".join(client.get(unescape(url))).decode("utf-8-sig")
        for url in re.findall('href="([^"]*)" download', page.text)
    )
    listed = [row.event.id for row in page.context["rows"]]
    assert len(listed) == 2
    assert [row["id"] for row in csv.DictReader(io.StringIO(table))] == listed
    assert [json.loads(line)["id"] for line in lines.splitlines()] == listed
    assert "downloaded events as </span>csv" in signed_in("auditor").get("/audit").text


def test_detections_without_events_are_not_measured(signed_in, send):
    client = signed_in("viewer")
    assert "<strong>0</strong>" not in client.get("/secrets").text
    send()
    assert client.get("/secrets").text.count("<strong>0</strong>") == 4
