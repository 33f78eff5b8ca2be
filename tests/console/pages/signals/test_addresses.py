"""The range, the time zone and the filters, in the address and from page to page."""

import re
from datetime import UTC, datetime
from html import unescape

import pytest
from django.http import QueryDict

from tests.support.events import stored_event

SIGNALS = ["/denies", "/egress", "/tools", "/secrets", "/events", "/fleet"]
OWN = {
    "/denies": "feed=a/b",
    "/egress": "order=newest",
    "/fleet": "status=live",
    "/events": "tail=1",
}
VIEW = "range=6h&tz=Asia/Tokyo&role=a%26b&role=c&not.tool=shell&q=needle"


def sidebar(reply):
    links = re.findall('class="nav-item" href="([^"]*)"', reply.text.partition("<main")[0])
    return {
        path: QueryDict(query) for path, _, query in (unescape(a).partition("?") for a in links)
    }


@pytest.mark.parametrize("path", SIGNALS)
def test_the_view_follows_the_person_to_every_signal_page(signed_in, path):
    reply = signed_in("viewer").get(f"{path}?{VIEW}&{OWN.get(path, '')}")
    links = sidebar(reply)
    assert (reply.status_code, len(reply.context["chips"])) == (200, 3)
    assert [links[each] for each in SIGNALS] == [QueryDict(VIEW)] * len(SIGNALS)
    assert (links["/"], links["/toggles"]) == (QueryDict("range=6h&tz=Asia/Tokyo"), {})


def test_other_pages_parameters_are_not_taken_for_filters(signed_in):
    assert sidebar(signed_in("admin").get("/toggles?kind=cut_egress&tenant=acme"))["/events"] == {}


def test_clearing_filters_keeps_the_period(signed_in):
    reply = signed_in("viewer").get("/events?from=2026-03-02&to=2026-03-03&tz=UTC&tool=shell")
    assert reply.context["unfiltered"] == "/events?from=2026-03-02&to=2026-03-03&tz=UTC"


def test_times_are_read_and_shown_in_the_zone_which_is_then_remembered(signed_in, store):
    store.write([stored_event(time=datetime(2026, 3, 2, 1, 30, tzinfo=UTC))])
    client = signed_in("viewer")
    reply = client.get("/events?from=2026-03-02T10:00&to=2026-03-02T11:00&tz=Asia/Tokyo")
    assert "Mar 2, 10:30:00" in reply.text
    link = "/events?from=2026-03-02T01:00:00Z&to=2026-03-02T02:00:00Z&tz=Asia%2FTokyo"
    assert link in unescape(reply.text)
    assert 'data-zone="Asia/Tokyo"' in client.get("/toggles").text


def test_an_offset_survives_an_unescaped_plus(signed_in):
    reply = signed_in("viewer").get("/events?from=2026-03-02T10:00:00+09:00&to=2026-03-03")
    assert reply.context["period"].start == datetime(2026, 3, 2, 1, tzinfo=UTC)


@pytest.mark.parametrize("path", SIGNALS)
def test_a_bad_address_names_its_fault(signed_in, path):
    client = signed_in("viewer")
    for query, cause in [
        ("tz=Mars/Olympus", "the name of a time zone"),
        ("range=2h", "is one of 15m"),
        ("from=soon", "`from` must be"),
        ("from=2026-03-03&to=2026-03-02", "must be earlier"),
        ("tol=shell", "Unknown parameter"),
        ("not.type=nothing", "type"),
    ]:
        reply = client.get(f"{path}?{query}")
        assert (reply.status_code, cause in reply.text) == (400, True), query
    assert client.get(f"{path}?from=1970-01-01&to=2200-01-01").status_code == 200


def test_alerts_and_rules_start_from_the_present_filter(signed_in):
    address = "/events?range=6h&not.tool=shell&q=needle"
    client, query = signed_in("admin"), address.partition("?")[2]
    for link in (f"/alerts/new?{query}", f"/detectors/rules/new?{query}"):
        assert f'"{link}"' in unescape(client.get(address).text)
        form = client.get(link)
        assert (form.status_code, "needle" in form.text) == (200, True)
    assert "/new?" not in signed_in("viewer").get(address).text
