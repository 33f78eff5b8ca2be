import pytest

from fleet.bundles.actions import save_version
from fleet.deploys.actions import promote_deploy, request_deploy
from fleet.deploys.approving import approve_deploy, reject_deploy
from fleet.deploys.queries import recorded_replay, why_not_approve
from fleet.reviews.models import ExceptionRecord
from fleet.states.issuing import ensure_fleet
from tests.support.control import disable, runner_token
from tests.support.events import stored_event
from tests.support.policy import (
    APPROVER,
    RESPONDER,
    acting,
    deployed,
    prompts,
    requested,
    saved,
    source,
    state_of,
    tools_in,
)
from trust.actors import SYSTEM
from trust.errors import Conflict, Forbidden, Invalid, NotFound
from trust.models import AuditEntry

pytestmark = pytest.mark.usefixtures("db", "store")


def approve(deploy, by=APPROVER, **more):
    return approve_deploy(by, deploy.pk, **{"reason": "Reviewed", **more})


def test_a_new_fleet_observes_and_has_nothing_to_enforce():
    ensure_fleet("default")
    assert (state_of().mode, state_of().policy) == ("observe", None)
    with pytest.raises(Invalid, match="no bundle"):
        requested(None, mode="enforce")


def test_narrowing_deploys_at_once_and_leaves_toggles_in_force():
    deployed(saved("search", "shell"))
    disable("search")
    deploy = requested(saved("search"))
    assert (deploy.status, deploy.summary) == ("applied", "analyst loses shell")
    assert (tools_in(), len(state_of().toggles)) == ({"search"}, 1)
    assert not ExceptionRecord.objects.exists()


def test_widening_waits_for_an_approval_that_records_its_evidence(store):
    base = deployed(saved("search")).version
    store.write([stored_event(tool="shell", role="analyst", decision="deny")])
    deploy = requested(saved("search", "shell"))
    assert (deploy.status, tools_in()) == ("waiting", {"search"})

    approved = approve(deploy, links=["https://example.org/review/7"])
    assert tools_in() == {"search", "shell"}
    approval = approved.approval
    assert (approval.approver, approval.reason) == ("approver", "Reviewed")
    assert (approval.content_hash, approval.base_hash) == (deploy.version.hash, base.hash)
    assert recorded_replay(APPROVER, approved).newly_allowed == 1
    entry = AuditEntry.objects.filter(action="deploy.approved").latest("id").details
    assert entry["changes"][0]["text"] == "analyst gains shell"
    assert (entry["links"], entry["base_version"]) == (approval.links, "default@1")


def test_enforcing_is_narrowing_and_going_back_to_observe_is_widening():
    deployed(saved("search"), mode="observe")
    assert requested(None, mode="enforce").status == "applied"
    back = requested(None, mode="observe")
    assert (back.status, back.kind, state_of().mode) == ("waiting", "mode", "enforce")
    approve(back)
    assert state_of().mode == "observe"


def test_a_prompt_change_is_widening_even_while_observing():
    deployed(saved(prompts=prompts(triage="one")), mode="observe")
    assert requested(saved(prompts=prompts(triage="two")), mode=None).waiting


@pytest.mark.parametrize("name", ["writer", "WRITER", "pipeline", "deployer"])
def test_no_admin_approves_what_they_wrote_pushed_or_deployed(person, name):
    person("admin", "writer")
    pushed = {"author": "Writer", "commit": "abc1234", "ticket": "SEC-7", "changelog": "Needed"}
    version, _ = save_version(acting("admin", "pipeline"), source=source("shell"), **pushed)
    deploy = requested(version, by=acting("admin", "deployer"))
    with pytest.raises(Forbidden, match="someone else"):
        approve(deploy, by=acting("admin", name))
    assert "someone else" in why_not_approve(acting("admin", name), deploy)
    assert (state_of().policy, why_not_approve(APPROVER, deploy)) == (None, "")


def test_the_system_neither_approves_nor_skips_approval():
    deploy = requested(saved("shell"), by=SYSTEM)
    assert deploy.waiting
    with pytest.raises(Forbidden):
        approve(requested(deploy.version), by=SYSTEM)


@pytest.mark.parametrize("actor", [acting("responder", "other"), acting("admin", tenants=["a"])])
def test_approving_takes_the_right_for_every_tenant(actor):
    with pytest.raises(Forbidden):
        approve(requested(saved("shell")), by=actor)


def test_a_colleagues_edit_on_top_does_not_let_one_approve_ones_own_widening():
    writer, tidier = acting("admin", "writer"), acting("admin", "tidier")
    deployed(saved("search", "fetch"))
    saved("search", by=tidier)
    saved("search", egress=["a.example.org"], by=writer)
    deploy = requested(saved("search", egress=["a.example.org", "b.example.org"]))
    with pytest.raises(Forbidden):
        approve(deploy, by=writer)
    assert approve(deploy, by=tidier).status == "applied"


def test_another_deploy_in_between_voids_a_request_even_if_the_fleet_is_back_where_it_was():
    narrow, start = saved("search"), saved("search", "fetch")
    deployed(start)
    waiting = requested(saved("search", "fetch", "shell"))
    deployed(narrow)
    deployed(start)
    with pytest.raises(Conflict, match=r"void.*in between"):
        approve(waiting)
    assert tools_in() == {"search", "fetch"}


def test_an_edit_voids_a_request():
    waiting = requested(saved("search"))
    saved("search", "shell")
    with pytest.raises(Conflict, match="edited"):
        approve(waiting)


def test_second_clicks_change_nothing():
    version = saved("shell")
    wish = {"fleet": "default", "version": version.label, "reason": "Planned"}
    deploy, created = request_deploy(RESPONDER, **wish)
    assert (created, request_deploy(RESPONDER, **wish)) == (True, (deploy, False))
    assert approve(deploy).revision == approve(deploy).revision == state_of().revision
    assert request_deploy(RESPONDER, **wish) == (deploy, False)


def test_a_request_is_rejected_by_an_approver_or_withdrawn_by_its_requester():
    version = saved("shell")
    first = requested(version)
    with pytest.raises(Forbidden):
        reject_deploy(acting("responder", "other"), first.pk)
    assert reject_deploy(APPROVER, first.pk, reason="Too wide").status == "rejected"
    with pytest.raises(Conflict, match="Too wide"):
        approve(first)
    assert reject_deploy(RESPONDER, requested(version).pk).status == "withdrawn"


def test_a_promotion_is_judged_against_each_fleet():
    for fleet, tools in {"wide": ("search", "shell"), "narrow": ()}.items():
        ensure_fleet(fleet)
        deployed(saved(*tools), fleet)
    origin = deployed(saved("search"))
    promoted = promote_deploy(RESPONDER, origin.pk, fleets=["wide", "narrow"])
    assert [(each.fleet_id, each.kind, each.status) for each in promoted] == [
        ("narrow", "promote", "waiting"),
        ("wide", "promote", "applied"),
    ]
    assert (tools_in("narrow"), tools_in("wide")) == (set(), {"search"})


def test_a_fleet_must_have_a_runner_or_a_token():
    version = saved("search")
    with pytest.raises(NotFound, match="no fleet batch"):
        requested(version, "batch")
    runner_token(fleet="batch")
    deployed(version, "batch")
    assert tools_in("batch") == {"search"}


@pytest.mark.parametrize("fields", [{"reason": ""}, {"links": ["javascript:alert(1)"]}])
def test_an_approval_needs_a_reason_and_takes_only_web_links(fields):
    with pytest.raises(Invalid):
        approve(requested(saved("shell")), **fields)


def test_a_person_limited_to_tenants_cannot_even_narrow():
    deployed(saved("search"))
    with pytest.raises(Forbidden):
        requested(saved(), by=acting("admin", tenants=["acme"]))


def test_a_later_narrowing_does_not_let_one_approve_ones_own_widening():
    founder, writer = acting("admin", "founder"), acting("admin", "writer")
    deployed(saved("search", "fetch", by=founder))
    saved("search", "mail", "shell", by=writer)
    on_top = saved("search", "mail", "shell", calls_per_session=1000)
    deployed(saved("search", "mail"))
    deploy = requested(on_top)
    with pytest.raises(Forbidden):
        approve(deploy, by=writer)
    assert approve(deploy, by=founder).status == "applied"
