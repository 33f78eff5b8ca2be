from datetime import timedelta

import pytest
from django.utils import timezone

from evidence.controls.actions import describe_control
from evidence.controls.queries import list_controls
from fleet.reviews.actions import review_exception
from sandwatch.events import Redaction
from tests.support.policy import APPROVER, acting, deployed, granted, requested, saved
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.people.actions import set_active

HOUR = timedelta(hours=1)
STOPS = {
    "filesystem": {"type": "file_access", "decision": "deny"},
    "network": {"type": "egress", "decision": "deny"},
    "syscalls": {"type": "syscall", "decision": "deny"},
    "resources": {"type": "resource_limit"},
    "tool_scopes": {"decision": "deny", "reason": "tool_not_allowed"},
    "tenant_separation": {"decision": "deny", "tenant": "acme", "resource_tenant": "globex"},
    "redaction": {"redactions": [Redaction(kind="jwt")]},
}


def control(key, actor=SYSTEM):
    return next(each for each in list_controls(actor) if each.key == key)


def test_a_new_register_claims_nothing(send):
    register = list_controls(SYSTEM)
    assert len(register) == 9
    assert {(each.owner, each.evidence.state, each.evidence.count) for each in register} == {
        ("", "unproven", None)
    }
    assert all(each.gate and each.rollback and each.exception_path for each in register)


@pytest.mark.parametrize("key", STOPS)
def test_a_stop_is_evidence_for_its_own_boundary_while_it_is_recent(send, time_machine, key):
    send(hours=5, **STOPS[key])
    send(hours=2.5, **STOPS[key])
    (enforced,) = [each for each in list_controls(SYSTEM) if each.evidence.state == "enforced"]
    assert (enforced.key, enforced.evidence.count) == (key, 2)
    assert enforced.evidence.latest_at == timezone.now() - 2.5 * HOUR
    time_machine.shift(timedelta(days=7))
    assert control(key).evidence.state == "unproven"
    describe_control(APPROVER, key, evidence_days=8)
    assert control(key).evidence.state == "enforced"


def test_traffic_that_was_only_allowed_proves_nothing(send):
    send(3, type="egress", decision="allow", tenant="acme", resource_tenant="acme")
    assert control("network").evidence.reading == "0 of 3"
    assert {each.evidence.state for each in list_controls(SYSTEM)} == {"unproven"}


def test_a_failed_probe_stands_until_that_runner_passes_it(send):
    def probed(hours, result, runner="r-1"):
        send(
            hours=hours,
            type="probe",
            runner=runner,
            attributes={"name": "metadata", "result": result, "inferred": True},
        )
        return control("network").evidence

    assert probed(5, "inconclusive").state == "unproven"
    assert probed(4, "fail").faults == ("Probe metadata failed on runner r-1.",)
    assert probed(3, "pass", "r-2").state == probed(2, "inconclusive").state == "failing"
    evidence = probed(1, "pass")
    assert (evidence.state, evidence.latest) == (
        "enforced",
        "Probe metadata passed (inferred) on runner r-1",
    )


def test_a_crossing_that_got_through_fails_the_control_for_those_who_may_see_it(send):
    send(**STOPS["tenant_separation"])
    send(tenant="globex", resource_tenant="acme")
    assert control("tenant_separation").evidence.state == "failing"
    assert (
        control("tenant_separation", acting("viewer", tenants=["acme"])).evidence.state
        == "enforced"
    )


def test_what_was_done_alone_fails_its_control_once_its_review_is_overdue(send, time_machine):
    deployed(saved("search"))
    deployed(saved("search", "python"))
    grant = granted()
    alone = requested(saved("shell"), grant_id=grant.pk)
    time_machine.shift(HOUR)
    approvals = control("approvals").evidence
    assert (approvals.state, approvals.among - approvals.count) == ("enforced", 1)
    time_machine.shift(timedelta(days=8))
    assert [control(key).evidence.state for key in ("approvals", "break_glass")] == ["failing"] * 2
    for done in (grant, alone):
        review_exception(APPROVER, done.exception_id, note="Checked")
    time_machine.shift(HOUR)
    assert [control(key).evidence.state for key in ("approvals", "break_glass")] == ["enforced"] * 2


def test_an_observing_fleet_is_named(send):
    deployed(saved("search"), mode="observe")
    assert control("tool_scopes").not_enforced_in == ["default"]


def test_an_owner_is_named_once_and_lost_with_their_account(send, api, person):
    client, owner = api("approver"), person("responder").name
    for _ in range(2):
        reply = client.patch(
            "/api/v1/controls/network", {"owner": owner, "gate": ""}, format="json"
        )
    assert (reply.json()["owner"], reply.json()["gate"]) == (owner, control("network").gate)
    assert AuditEntry.objects.get(action="control.described").details["changed"] == ["owner"]
    set_active(SYSTEM, owner, active=False)
    assert {each["owner"] for each in client.get("/api/v1/controls").json()["results"]} == {""}
    for path, body in [("moat", {}), ("network", {"evidence_days": 0})]:
        assert client.patch(f"/api/v1/controls/{path}", body, format="json").status_code == 400
