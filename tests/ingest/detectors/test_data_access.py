"""Tenants' separation, and restricted documents."""

from datetime import timedelta

import pytest

from tests.ingest.detectors.conftest import event


@pytest.mark.parametrize(
    ("decision", "severity"), [("allow", "page"), (None, "page"), ("deny", "ticket")]
)
def test_one_reach_into_another_tenant(follow, decision, severity):
    [finding] = follow(
        "cross_tenant", event(tenant="acme", resource_tenant="globex", decision=decision)
    )
    assert finding.severity == severity
    assert finding.tenant == "", "neither tenant's people may learn of the other"


def test_own_and_unlabelled_resources_are_no_crossing(follow):
    events = [event(tenant="a", resource_tenant="a"), event(tenant="a"), event(resource_tenant="a")]
    assert follow("cross_tenant", *events) == []


def test_a_reach_into_another_project_is_its_tenants_to_know(follow):
    reach = event(tenant="acme", project="web", attributes={"resource_project": "payroll"})
    [finding] = follow("cross_project", reach)
    assert (finding.severity, finding.tenant) == ("page", "acme")


def test_one_session_under_two_tenants(follow):
    assert follow("shared_session", event(5, session="s-1", tenant="acme")) == []
    [finding] = follow("shared_session", event(session="s-1", tenant="globex"))
    assert finding.title == "Session s-1 of tenant acme has 1 event under tenant globex"


def test_a_session_id_may_be_used_again_the_next_day(follow):
    follow("shared_session", event(1440, session="s-1", tenant="acme"))
    assert follow("shared_session", event(session="s-1", tenant="globex")) == []


def hits(role, count, sensitivity="restricted"):
    return [event(type="retrieval", role=role, sensitivity=sensitivity) for _ in range(count)]


def test_restricted_hits_are_odd_only_for_a_role_without_the_habit(follow):
    learning = [*hits("counsel", 5), *hits("counsel", 50, "public"), *hits("support", 50, "public")]
    assert follow("sensitive_retrieval", *learning, age=timedelta(hours=1)) == []
    assert follow("sensitive_retrieval", *hits("counsel", 20)) == []
    [finding] = follow("sensitive_retrieval", *hits("support", 1))
    assert finding.severity == "ticket"
    assert finding.title.endswith("1 restricted document, against 0 in 50 other retrievals")


def test_odd_hits_page_in_numbers_and_never_become_a_habit(follow):
    for _ in range(3):
        assert follow("sensitive_retrieval", *hits("support", 10))[0].severity == "page"


def test_a_tenants_finding_counts_only_its_own_retrievals(follow):
    def of(tenant, count, sensitivity="restricted"):
        fields = {"type": "retrieval", "role": "support", "sensitivity": sensitivity}
        return [event(tenant=tenant, **fields) for _ in range(count)]

    follow("sensitive_retrieval", *of("acme", 7, "public"), *of("globex", 300, "public"))
    theirs, ours = follow("sensitive_retrieval", *of("globex", 4), *of("acme", 1))
    assert (theirs.tenant, ours.tenant, ours.series["tenant"]) == ("globex", "acme", "acme")
    assert theirs.key != ours.key
    assert ours.title.endswith("1 restricted document, against 0 in 7 other retrievals")
    assert ours.severity == "page", "hits that are spread over tenants still add up"
