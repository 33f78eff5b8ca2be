"""The second person: approvals, break-glass and reviews."""

import pytest

from fleet.deploys.models import Approval
from fleet.grants.models import Grant
from fleet.reviews.models import ExceptionRecord
from fleet.states.issuing import ensure_fleet
from fleet.toggles.actions import lift_toggle, set_toggle
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import raise_policy_alerts
from tests.support.policy import (
    RESPONDER,
    deployed,
    granted,
    requested,
    saved,
    state_of,
    tools_in,
)

SANDBOX = {"kind": "sandbox", "user": "u-1", "tools": "shell, python", "minutes": "20"}


def test_an_approver_sees_the_evidence_and_approves_with_a_reason(signed_in, send):
    client = signed_in("approver", "second")
    send(4, decision="deny", tool="shell", role="analyst")
    deployed(saved("search"))
    address = f"/policies/deploys/{requested(saved('search', 'shell')).pk}"
    assert all(address in client.get(path).text for path in ("/", "/approvals"))
    assert "<strong>4</strong> newly allowed" in client.get(address).text
    form = {"approve": "", "reason": "Replay is fine", "links": "example.org/review"}
    refused = client.post(address, form)
    assert "http or https" in refused.text
    assert 'value="Replay is fine"' in refused.text
    done = client.post(address, form | {"links": "https://example.org/review"}, follow=True)
    assert 'href="https://example.org/review"' in done.text
    assert (tools_in(), Approval.objects.latest("id").approver) == ({"search", "shell"}, "second")


@pytest.mark.parametrize(
    ("role", "name", "why"),
    [
        ("admin", "author", "wrote or pushed this change"),
        ("admin", "responder", "asked for this deploy"),
        ("responder", "colleague", "takes the role approver"),
    ],
)
def test_the_page_says_why_one_cannot_approve_and_refuses(signed_in, role, name, why):
    client = signed_in(role, name)
    address = f"/policies/deploys/{requested(saved('shell')).pk}"
    page = client.get(address).text
    assert why in page
    assert 'name="approve"' not in page
    assert client.post(address, {"approve": "", "reason": "Mine"}).status_code == 403
    assert state_of().policy is None


def test_rejected_and_void_requests_say_why(signed_in):
    client = signed_in("approver")
    rejected = requested(saved("shell"))
    client.post(f"/policies/deploys/{rejected.pk}", {"reject": "", "reason": "Too wide"})
    void = f"/policies/deploys/{requested(saved('python')).pk}"
    saved("python", "shell")
    assert client.get("/approvals").context["deploys"] == []
    answered = client.get("/approvals?show=answered").text
    assert "Too wide" in answered
    assert "The bundle was edited" in answered
    assert client.post(void, {"approve": "", "reason": "Late"}).status_code == 409


def test_a_flagged_deploy_is_ratified_by_someone_else(signed_in):
    holder, second = signed_in("admin", "responder"), signed_in("approver")
    deploy = requested(saved("shell"), grant_id=granted().pk)
    review, form = f"/approvals/exceptions/{deploy.exception_id}/review", {"note": "Checked"}
    assert second.get("/approvals").context["flagged"] == [deploy]
    assert review not in holder.get(f"/policies/deploys/{deploy.pk}").text
    assert holder.post(review, form).status_code == 403
    assert review in second.get(f"/policies/deploys/{deploy.pk}").text
    second.post(review, form)
    assert second.get("/approvals").context["flagged"] == []


def test_a_lift_is_reviewed_on_its_toggles_page(signed_in):
    client = signed_in("approver")
    toggle, _ = set_toggle(RESPONDER, kind="cut_egress", reason="Drill")
    lift_toggle(RESPONDER, toggle.pk)
    [review] = client.get("/approvals").context["reviews"]
    address = f"/approvals/exceptions/{review.exception.pk}/review"
    assert address in client.get(review.url).text
    client.post(address, {"note": "Too early", "object": ""})
    assert ExceptionRecord.objects.get().outcome == "objected"
    assert "Too early" in client.get("/approvals?show=reviewed").text


def test_a_grant_goes_from_request_to_review(signed_in, send):
    ensure_fleet("default")
    holder, second = signed_in("admin"), signed_in("approver")
    address = holder.post("/break-glass", SANDBOX | {"reason": "Stuck job"}).url
    assert "someone else must approve it" in holder.get(address).text
    assert holder.post(f"{address}/approve", {"reason": "Mine"}).status_code == 403
    assert address in second.get("/approvals").text
    second.post(f"{address}/approve", {"reason": "Agreed"})
    assert state_of().grants[0].tools == ("python", "shell")

    send(3, seconds=0, tool="shell", grant=Grant.objects.get().uid)
    holder.post("/toggles", {"kind": "cut_egress", "reason": "Meanwhile"})
    holder.post(f"{address}/revoke")
    assert state_of().grants == ()
    log = second.get(address)
    assert "set the toggle </span>Cut all egress" in log.text
    assert "It is not known whether all events have arrived" in log.text
    [(touched, url)] = log.context["touched"]
    assert touched.events == len(second.get(url).context["rows"]) == 3
    assert "Cut all egress" not in signed_in("viewer").get(address).text
    second.post(
        f"/approvals/exceptions/{Grant.objects.get().exception_id}/review", {"note": "Read it"}
    )
    assert not Grant.objects.get().open


def test_only_the_requester_declares_an_emergency_and_its_alert_leads_to_the_log(signed_in):
    holder = signed_in("responder")
    address = holder.post("/break-glass", SANDBOX | {"reason": "Stuck job"}).url
    assert signed_in("responder", "other").post(f"{address}/declare").status_code == 403
    holder.post(f"{address}/declare")
    assert (Grant.objects.get().status, Grant.objects.get().emergency) == ("active", True)
    raise_policy_alerts()
    page = holder.get(Alert.objects.get(signal="break_glass").path).text
    assert f"{address}/revoke" in page
    assert "Deny rate" not in page


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"minutes": "999"}, "from 1 to 240"),
        ({"minutes": "1e3"}, "whole"),
        ({"fleet": "x"}, "fleet x"),
    ],
)
def test_a_refused_request_keeps_what_was_typed(signed_in, mistake, cause):
    reply = signed_in("responder").post("/break-glass", SANDBOX | {"reason": "Stuck"} | mistake)
    assert cause in reply.text
    assert 'value="shell, python"' in reply.text


def test_a_viewer_neither_requests_nor_revokes(signed_in):
    client, grant = signed_in("viewer"), granted()
    assert "/revoke" not in client.get(f"/break-glass/{grant.pk}").text
    assert client.post(f"/break-glass/{grant.pk}/revoke").status_code == 403
    assert client.post("/break-glass", SANDBOX | {"reason": "Try"}).status_code == 403


def test_another_tenants_grant_is_not_found(signed_in):
    grant = granted("sandbox", tenant="acme", user="u-1", tools=["shell"])
    client = signed_in("approver", tenants=["globex"])
    assert client.get(f"/break-glass/{grant.pk}").status_code == 404
    assert not any("u-1" in client.get(path).text for path in ("/break-glass", "/approvals"))


def test_a_new_approver_raises_a_notice_that_says_what_to_check(signed_in):
    client = signed_in("admin")
    client.post("/people", {"name": "approver", "roles": ["approver"]})
    raise_policy_alerts()
    page = client.get(Alert.objects.get(title__contains="account approver").path).text
    assert "the account belongs to someone else" in page


def test_the_audit_log_tells_of_policy_in_sentences(signed_in):
    deployed(saved("shell"))
    granted()
    lines = signed_in("auditor").get("/audit").context["lines"]
    sentences = {line.before + line.target + line.after: line.url for line in lines}
    approval = "approved the deploy of default@1 in fleet default, enforce mode"
    assert sentences[f"{approval}, which responder asked for"].startswith("/policies/deploys/")
    assert (
        "declared an emergency: responder may deploy alone in every fleet, for 30 min" in sentences
    )


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize(
    ("path", "queries"),
    [
        ("/policies", 20),
        ("/policies?show=deploys", 20),
        ("/policies/fleets/default", 23),
        ("/approvals", 9),
        ("/approvals?show=answered", 5),
        ("/break-glass", 5),
    ],
)
def test_lists_take_the_same_queries_at_any_length(
    signed_in, django_assert_num_queries, rows, path, queries
):
    client = signed_in("admin")
    deployed(saved("search"))
    for number in range(rows):
        deployed(saved(f"approved-{number}"))
        requested(saved(f"alone-{number}"), grant_id=granted(minutes=number + 1).pk)
        granted(minutes=number + 100, emergency=False)
    for number in range(rows):
        requested(saved("shell", name=f"other-{number}"))
    with django_assert_num_queries(queries):
        assert client.get(path).status_code == 200
