import re
from html import unescape

import pytest
from django.http import QueryDict

from fleet.toggles.actions import set_toggle
from fleet.toggles.models import Toggle
from runbooks.folding import fold_events
from trust.actors import SYSTEM

DAY = 86400


@pytest.fixture
def connect(db, send):
    def write(destination, count=1, **fields):
        send(count, **{"type": "egress", "decision": "allow", "destination": destination} | fields)
        fold_events()

    return write


def rows(client, query=""):
    return {row.domain.name: row for row in client.get(f"/egress?{query}").context["rows"]}


def test_hosts_gather_under_their_domain_and_denied_bytes_were_not_sent(signed_in, connect):
    connect("a.example.co.uk:443", 2, bytes_out=100)
    connect("HTTPS://B.example.co.uk/path", bytes_out=5)
    connect("a.example.co.uk:443", decision="deny", bytes_out=9000)
    connect("example.org", 9, bytes_out=1)
    client = signed_in("viewer")
    found = [(name, row.domain.totals.bytes_out) for name, row in rows(client).items()]
    assert found == [("example.co.uk", 205), ("example.org", 9)]
    assert list(rows(client, "order=requests")) == ["example.org", "example.co.uk"]
    assert client.get("/egress?order=size").status_code == 400


def test_first_seen_looks_beyond_the_period_but_not_beyond_the_readers_tenants(signed_in, connect):
    connect("old.example", seconds=3 * DAY, tenant="other")
    connect("old.example", tenant="acme")
    connect("new.example", tenant="acme")
    everyone = rows(signed_in("viewer"), "order=newest")
    assert [(name, row.is_new) for name, row in everyone.items()] == [
        ("new.example", True),
        ("old.example", False),
    ]
    assert rows(signed_in("viewer", "of-acme", ["acme"]))["old.example"].is_new


def test_bytes_that_nobody_reports_are_not_measured(signed_in, connect):
    client = signed_in("viewer")
    assert "Egress is not measured" in client.get("/egress").text
    connect("example.org")
    page = client.get("/egress").text
    assert "0 B" not in page
    assert "Bytes sent (no events with <code>destination</code> and <code>bytes_out</code>)" in page
    connect("example.org", bytes_out=0)
    assert "<strong>0 B</strong>" in client.get("/egress").text


def test_without_detectors_no_anomaly_is_not_measured(signed_in, send):
    send(type="egress", destination="example.org")
    page = signed_in("viewer").get("/egress").text
    assert "Not measured: no events yet" in page
    assert "None found" not in page


def test_an_anomaly_shows_in_its_period_alone(signed_in, connect):
    connect("example.org", seconds=3 * DAY)
    connect("0xa9fea9fe", decision="deny")
    client = signed_in("viewer")
    reply = client.get("/egress")
    assert {each.signal for each in reply.context["anomalies"].findings} == {"egress"}
    assert "Cloud metadata" in reply.text
    limited = signed_in("viewer", "of-acme", ["acme"])
    assert limited.get("/egress").context["anomalies"].findings == []
    earlier = reply.context["selection"].previous.query
    assert client.get(f"/egress?{earlier}").context["anomalies"].findings == []


@pytest.mark.parametrize(
    ("destination", "target"),
    [("up.example.org:443", "example.org"), ("[2001:db8::1]:443", "[2001:db8::1]")],
)
def test_a_domain_is_blocked_from_its_row(signed_in, connect, destination, target):
    connect(destination)
    client = signed_in("responder")
    link = unescape(re.search('href="/toggles\\?(.*?)"', client.get("/egress").text)[1])
    client.post("/toggles", QueryDict(link).dict() | {"reason": "Unknown host"})
    assert Toggle.objects.get().kind == "block_destination"
    [row] = rows(client).values()
    assert (row.host, row.is_blocked_everywhere) == (target, True)
    assert "Block…" not in client.get("/egress").text


def test_a_narrow_block_leaves_the_button(signed_in, connect):
    connect("example.org", tenant="acme")
    connect("example.net:443")
    set_toggle(SYSTEM, kind="block_destination", target="example.org", tenant="acme", reason="x")
    set_toggle(SYSTEM, kind="block_destination", target="example.net:443", reason="x")
    page = signed_in("responder").get("/egress").text
    assert (page.count("Block…"), page.count("Set for some")) == (2, 1)
    assert "Block…" not in signed_in("viewer").get("/egress").text


def test_a_block_is_no_wider_than_the_view(signed_in, connect):
    connect("example.org", tenant="acme")
    limited = rows(signed_in("responder", tenants=["acme"]))["example.org"]
    filtered = rows(signed_in("admin"), "fleet=default")["example.org"]
    assert limited.block_url.endswith("&tenant=acme")
    assert filtered.block_url.endswith("&fleet=default")


def test_a_domain_with_countless_hosts_still_links_to_them(signed_in, send):
    for number in range(30):
        send(type="egress", destination=f"{number}.tunnel.example")
    client = signed_in("viewer")
    url = rows(client)["tunnel.example"].selection.url
    assert len(url) < 100
    assert client.get(url).context["history"].totals.events == 30


def test_a_requests_result_adds_its_bytes_and_no_second_request(signed_in, connect):
    connect("example.org:443")
    connect("example.org:443", type="tool_result", decision=None, bytes_out=900)
    page = signed_in("viewer").get("/egress").context
    totals = page["rows"][0].domain.totals
    assert (totals.events, totals.bytes_out, page["history"].totals.events) == (1, 900, 1)
