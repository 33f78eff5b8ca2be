import re

import pytest

from ingest import probes
from sandwatch.probes import ProbeResult


@pytest.fixture
def probe(send):
    def report(runner, name, result, minutes_ago=1):
        said = ProbeResult(name=name, result=result, inferred=name == "metadata", detail=result)
        send(seconds=minutes_ago * 60, type="probe", runner=runner, **said.as_fields())

    return report


def rows(client, query=""):
    grid = client.get(f"/fleet{query}").text.partition('id="probes"')[2]
    return grid.partition("<tbody>")[2].split("</tr>")[:-1]


def test_the_grid_puts_trouble_first_and_shows_when_it_was(signed_in, probe):
    for minutes, mended, broken in (
        (50, "pass", "pass"),
        (30, "fail", "fail"),
        (5, "pass", "inconclusive"),
    ):
        probe("a-mended", "host_path", mended, minutes)
        probe("b-broken", "host_path", broken, minutes)
    probe("a-mended", "metadata", "pass")
    client = signed_in("viewer")
    broken, mended = rows(client)
    assert re.findall(r"strip-(\w+)", broken) == ["pass", "fail", "inconclusive"]
    assert ("b-broken" in broken, "Fail" in broken, "not measured" in broken) == (True, True, True)
    assert ("2 passed, 1 failed" in mended, "Fail" in mended, "inferred" in mended) == (
        True,
        False,
        True,
    )
    assert "failing on 1 runner<" in client.get("/fleet").text
    assert len(rows(client, "?runner=a-mended&tool=shell&q=nothing")) == 1


def test_no_probes_is_never_shown_as_sound(signed_in, lease):
    lease("r-1")
    assert "Boundaries are not measured" in signed_in("viewer").get("/fleet").text


def test_the_api_says_the_same_within_the_readers_tenants(api, probe):
    probe("r-1", "host_path", "fail", 9)
    probe("r-1", "host_path", "inconclusive")
    [record] = api("viewer").get("/api/v1/events/probes").json()["results"]
    assert (record["result"], record["counts"]) == ("fail", {"fail": 1, "inconclusive": 1})
    assert api("viewer", "limited", ["other"]).get("/api/v1/events/probes").json()["results"] == []


def test_a_page_that_cannot_read_them_all_says_so(signed_in, probe, monkeypatch):
    monkeypatch.setattr(probes, "_PAGE", 1)
    monkeypatch.setattr(probes, "MOST_READ", 2)
    for minutes in (1, 2, 3):
        probe("r-1", "host_path", "pass", minutes)
    assert "too many to show" in signed_in("viewer").get("/fleet").text
