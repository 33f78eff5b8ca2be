import re
from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.runners.models import Lease
from fleet.runners.queries import list_runners
from runbooks.folding import fold_events
from trust.actors import SYSTEM
from trust.tokens.queries import authenticate

RETIRE = "/fleet/retire?fleet=default&name=r-1"


def statuses():
    return {runner.name: runner.status for runner in list_runners(SYSTEM)}


def fall_silent():
    Lease.objects.update(renewed_at=timezone.now() - timedelta(hours=1))


def test_gaps_and_skew_show_where_they_can_be_measured(signed_in, api, send):
    for seq in (1, 2, 6):
        send(seconds=-100.5, runner="ahead", boot="b", seq=seq)
    send(seconds=0, runner="sound", boot="b", seq=1)
    send(runner="shipped", sender="shipper:s")
    fold_events()
    page = signed_in("viewer").get("/fleet").text
    ahead, shipped, sound = page.partition("<tbody>")[2].split("</tr>")[:3]
    assert "3 missing" in ahead
    assert "1 min ahead" in ahead
    assert (shipped.count("not measured"), sound.count("not measured")) == (3, 1)
    listed = api("viewer", "reader").get("/api/v1/runners").json()["results"]
    assert [runner["missing"] for runner in listed] == [3, None, 0]
    assert [runner["skew_seconds"] is None for runner in listed] == [False, True, False]


def test_a_late_event_closes_its_gap(db, send):
    for seq, missing in [(1, 0), (3, 1), (2, 0)]:
        send(boot="b", seq=seq)
        fold_events()
        assert list_runners(SYSTEM)[0].stream.gaps == missing


def test_a_filter_on_events_hides_no_silent_runner(signed_in, lease):
    lease("r-1")
    lease("r-2")
    fall_silent()
    client = signed_in("viewer")
    assert len(client.get("/fleet?tool=shell").context["rows"]) == 2
    assert len(client.get("/fleet?not.runner=r-2").context["rows"]) == 1


def test_enrolling_gives_a_token_for_that_runner_once(signed_in):
    client = signed_in("admin")
    reply = client.post("/fleet/enrol", {"name": "r-9", "fleet": "staging", "tenants": "acme"})
    actor = authenticate("Bearer " + re.search("SANDWATCH_TOKEN=([^<]+)", reply.text)[1])
    assert (actor.fleet, set(actor.scope.tenants)) == ("staging", {"acme"})
    assert "hx-trigger" not in reply.text
    refused = client.post("/fleet/enrol", {"name": "two words", "fleet": "kept"})
    assert (refused.status_code, 'value="kept"' in refused.text) == (400, True)
    assert signed_in("responder").post("/fleet/enrol", {"name": "r-8"}).status_code == 403


def test_only_a_runner_that_is_not_live_is_retired(signed_in, lease):
    lease("r-1")
    client = signed_in("responder")
    assert "Retire…" not in client.get("/fleet").text
    assert "This runner is live" in client.post(RETIRE).text
    fall_silent()
    assert "Retire…" in client.get("/fleet").text
    for _ in range(2):
        assert client.post(RETIRE, {"reason": "Scrapped"}).url == "/fleet"
    assert statuses() == {"r-1": "departed"}
    assert client.get("/audit").text.count("retired the runner </span>r-1") == 1


def test_a_retired_runner_comes_back_with_its_next_event(api, send):
    send()
    fold_events()
    assert (
        api("responder").post("/api/v1/runners/retire", {"name": "r-1"}, format="json").status_code
        == 204
    )
    assert statuses() == {"r-1": "departed"}
    send(seconds=0)
    fold_events()
    assert statuses() == {"r-1": "events-only"}


@pytest.mark.parametrize(
    ("role", "tenants", "address", "status"),
    [
        ("viewer", None, RETIRE, 403),
        ("responder", ["acme"], RETIRE, 403),
        ("responder", None, "/fleet/retire?fleet=default", 404),
    ],
)
def test_retiring_takes_the_right_and_a_name(signed_in, lease, role, tenants, address, status):
    lease("r-1")
    fall_silent()
    assert signed_in(role, tenants=tenants).post(address).status_code == status
    assert statuses() == {"r-1": "silent"}
