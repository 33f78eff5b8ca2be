import pytest

from evidence.tasks import count_reviews
from tests.support.reviews import GATE, counted

PERIOD = {"start": "2026-03-01T00:00:00Z", "end": "2026-03-08T00:00:00Z"}
SCHEDULE = {"weekday": 2, "zone": "Europe/Paris", "release_hours": 6}


def test_a_review_from_request_to_sign_off(send, api):
    send(decision="deny")
    client = api("approver")
    made = client.post("/api/v1/reviews", PERIOD, format="json").json()
    assert (made["status"], made["record"], made["end"]) == (
        "counting",
        None,
        "2026-03-04T12:00:00Z",
    )
    url = f"/api/v1/reviews/{made['id']}"
    assert client.get(f"{url}/download/pdf").status_code == 409
    count_reviews()
    item = client.post(
        f"{url}/action-items", {"text": "Trim", "owner": "approver"}, format="json"
    ).json()
    client.post(f"/api/v1/action-items/{item['id']}/close")
    assert client.get("/api/v1/action-items?open=true").json()["results"] == []
    client.post(f"{url}/notes", {"text": "Read"}, format="json")
    digest = client.put(f"{url}/gate", GATE, format="json").json()["digest"]
    record = client.post(f"{url}/sign", {"digest": digest}, format="json").json()["record"]
    assert (record["format"], record["signed_by"]) == ("sandwatch.review/1", "approver")
    assert [len(record[part]) for part in ("notes", "items")] == [1, 1]
    assert client.get(f"{url}/download/pdf", HTTP_ACCEPT="application/pdf").content[:5] == b"%PDF-"
    assert client.get(f"{url}/download/doc").status_code == 404
    assert [each["status"] for each in client.get("/api/v1/reviews").json()["results"]] == [
        "signed"
    ]


@pytest.mark.parametrize("role", ["auditor", "viewer"])
def test_readers_export_and_change_nothing(send, api, role):
    client, url = api(role), f"/api/v1/reviews/{counted().pk}"
    assert client.get(f"{url}/download/md").text.startswith("# Review, Mar 3 to Mar 4, 2026")
    for method, path, body in [
        (client.post, "/api/v1/reviews", PERIOD),
        (client.post, f"{url}/recount", {}),
        (client.post, f"{url}/share", {}),
        (client.post, f"{url}/notes", {"text": "x"}),
        (client.post, f"{url}/action-items", {"text": "x", "owner": role}),
        (client.post, f"{url}/sign", {"digest": "x"}),
        (client.put, f"{url}/gate", GATE),
        (client.post, "/api/v1/action-items/1/close", {}),
        (client.put, "/api/v1/reviews/schedule", SCHEDULE),
        (client.patch, "/api/v1/controls/network", {"owner": "me"}),
    ]:
        assert method(path, body, format="json").status_code == 403, path


def test_a_tenants_people_keep_to_their_tenant(send, api):
    client = api("admin", tenants=["acme"])
    for other in (counted(), counted(tenant="globex")):
        assert client.get(f"/api/v1/reviews/{other.pk}/download/md").status_code == 404
        assert client.post(f"/api/v1/reviews/{other.pk}/recount").status_code == 404
    replies = [
        client.post("/api/v1/reviews", PERIOD | {"tenant": t}, format="json")
        for t in ("", "globex", "acme")
    ]
    assert [reply.status_code for reply in replies] == [403, 403, 201]
    assert client.put("/api/v1/reviews/schedule", SCHEDULE, format="json").status_code == 403


def test_the_schedule_sets_the_zone_of_later_reviews(send, api):
    client = api("admin")
    client.put("/api/v1/reviews/schedule", SCHEDULE, format="json")
    assert client.get("/api/v1/reviews/schedule").json() == SCHEDULE
    assert client.post("/api/v1/reviews", PERIOD, format="json").json()["zone"] == "Europe/Paris"


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"start": "2026-03-05T00:00:00Z"}, "start in the past"),
        ({"start": "0001-01-02T00:00:00Z"}, "since 2000"),
        ({"start": "2024-01-01T00:00:00Z"}, "at most 400 days"),
        ({"zone": "Mars/Olympus"}, "time zone"),
    ],
)
def test_a_bad_period_names_its_cause(send, api, wrong, cause):
    reply = api("admin").post("/api/v1/reviews", PERIOD | wrong, format="json")
    assert (reply.status_code, cause in reply.text) == (400, True)
