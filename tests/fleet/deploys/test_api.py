import pytest

from fleet.deploys.actions import undo_deploy
from tests.support.control import runner_token
from tests.support.events import stored_event
from tests.support.policy import (
    RESPONDER,
    deployed,
    granted,
    prompts,
    prompts_in,
    requested,
    saved,
    source,
    tools_in,
)

pytestmark = pytest.mark.usefixtures("store")


def post(client, path, status=200, **body):
    reply = client.post(f"/api/v1/{path}", body, format="json")
    assert reply.status_code == status, reply.content
    return reply.json()


def get(client, path):
    reply = client.get(f"/api/v1/{path}")
    assert reply.status_code == 200, reply.content
    return reply.json()


def test_a_bundle_goes_from_push_to_fleet_with_a_second_person(api, store):
    writer, pipeline, deployer = (api("admin", name) for name in ("writer", "ci", "deployer"))
    store.write([stored_event(tool="shell", role="analyst")])
    assert "shell" in get(writer, "fleets/default/draft")["source"]
    push = {"source": source("search"), "changelog": "First", "author": "writer"}
    label = post(pipeline, "bundles", 201, **push, commit="abc1234", ticket="SEC-7")["label"]
    assert post(pipeline, "bundles", **push)["label"] == label
    assert get(writer, f"bundles/{label}")["source"] == push["source"]
    assert get(writer, "bundles?name=default")["results"][0]["pushed_by"] == "ci"
    preview = get(writer, f"deploys/preview?fleet=default&version={label}&mode=enforce")
    assert (preview["needs_approval"], preview["replay"]["newly_denied"]) == (True, 1)

    wish = {"fleet": "default", "version": label, "mode": "enforce", "reason": "Go"}
    deploy = post(deployer, "deploys", 201, **wish)
    assert (deploy["status"], deploy["approval"]) == ("waiting", None)
    path = f"deploys/{deploy['id']}"
    for involved in (writer, pipeline, deployer):
        assert "someone else" in post(involved, f"{path}/approve", 403, reason="Mine")["error"]
    post(api("approver"), f"{path}/approve", reason="Read", links=["https://example.org/7"])
    detail = get(writer, path)
    assert (detail["approval"]["approver"], detail["replay"]["newly_denied"]) == ("approver", 1)
    assert detail["rollout"]["confirmed"] == 0
    assert get(api("viewer", tenants=["acme"]), path)["replay"] is None
    [fleet] = get(writer, "fleets")["results"]
    assert (fleet["version"], fleet["mode"]) == (label, "enforce")

    runner_token(fleet="batch")
    [promoted] = post(deployer, f"{path}/promote", fleets=["batch"])["deploys"]
    assert post(deployer, f"deploys/{promoted['id']}/reject")["status"] == "withdrawn"


def test_a_bad_bundle_is_answered_with_its_problems(api):
    reply = post(api("responder"), "bundles", 400, source="name: a\nownr: b", changelog="Typo")
    assert any(each["line"] == 2 and "owner" in each["suggestion"] for each in reply["problems"])


def test_each_kind_of_rollback_has_a_route(api):
    responder = api("responder")
    deployed(saved("fetch", prompts=prompts(triage="one")))
    older = deployed(saved("fetch", "shell", prompts=prompts(triage="two")))
    latest = deployed(saved("shell", prompts=prompts(triage="two")))
    [step] = get(responder, f"deploys/{latest.pk}/undo")["steps"]
    assert (step["proposal"]["reopens"], step["done"]) == (["analyst gains fetch"], None)
    [undone] = post(responder, f"deploys/{latest.pk}/undo")["deploys"]
    assert get(responder, f"deploys/{latest.pk}/undo")["steps"][0]["done"] == undone["id"]
    back = {"fleet": "default", "prompt": "triage", "version": "default@1"}
    post(responder, "deploys/prompt-rollback", 201, **back)
    [step] = get(responder, f"deploys/{older.pk}/take-back")["steps"]
    assert step["proposal"]["summary"] == "analyst loses shell"
    post(responder, f"deploys/{older.pk}/take-back")
    assert (tools_in(), prompts_in()) == ({"fetch"}, {"triage": "one"})
    assert len(get(responder, "exceptions?open=true&kind=rollback")["results"]) == 2


def test_break_glass_from_request_to_review(api, store):
    admin, approver = api("admin"), api("approver")
    grant = post(admin, "grants", 201, kind="deploy", reason="Outage", minutes=10)
    path = f"grants/{grant['id']}"
    post(admin, f"{path}/approve", 403, reason="Mine")
    assert post(approver, f"{path}/approve", reason="Go")["status"] == "active"
    wish = {"fleet": "default", "version": saved("shell").label, "reason": "Outage"}
    deploy = post(admin, "deploys", 201, **wish, grant_id=grant["id"])
    assert get(admin, "deploys?flagged=true")["results"] == [deploy]
    post(admin, f"{path}/revoke")
    store.write([stored_event(tool="shell", grant=grant["uid"])])
    log = get(approver, f"{path}/log")
    assert (log["deploys"], log["arrival"]["state"]) == ([deploy], "unknown")
    assert (log["actions"][-1]["action"], log["events"][0]["tool"]) == ("deploy.applied", "shell")
    for exception in (deploy["exception"], get(admin, path)["exception"]["id"]):
        post(admin, f"exceptions/{exception}/review", 403, note="Mine")
        assert post(approver, f"exceptions/{exception}/review", note="Fine")["open"] is False
    assert (
        get(admin, "grants?open=true")["results"]
        == get(admin, "deploys?flagged=1")["results"]
        == []
    )


@pytest.mark.parametrize("path", ["bundles", "deploys", "exceptions", "fleets", "grants"])
def test_a_list_takes_the_same_few_queries_for_any_length(api, django_assert_max_num_queries, path):
    viewer = api("viewer")
    for tool in "abcd":
        grant = granted(reason=tool, minutes=ord(tool))
        deployed(saved(tool))
        undo_deploy(RESPONDER, requested(saved(tool, "shell"), grant_id=grant.pk).pk)
    with django_assert_max_num_queries(2):
        assert get(viewer, path)["results"]
