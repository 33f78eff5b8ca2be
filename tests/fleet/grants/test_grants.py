from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.deploys.actions import take_back_deploy, undo_deploy
from fleet.deploys.queries import get_deploy, list_deploys
from fleet.grants.actions import approve_grant, revoke_grant
from fleet.grants.queries import deploy_grant, emergencies, get_grant, grant_log, list_grants
from fleet.grants.sweeping import sweep_grants
from fleet.reviews.actions import review_exception
from fleet.states.issuing import ensure_fleet
from tests.support.control import disable
from tests.support.events import stored_event
from tests.support.policy import (
    APPROVER,
    RESPONDER,
    acting,
    deployed,
    granted,
    requested,
    saved,
    state_of,
    tools_in,
)
from trust.actors import SYSTEM
from trust.errors import Conflict, Forbidden, Invalid, NotFound
from trust.models import AuditEntry

SHELL = {"kind": "sandbox", "user": "u-1", "tools": ["shell"]}
ADMIN = acting("admin")


@pytest.fixture(autouse=True)
def fleets(db, store, time_machine):
    time_machine.move_to(timezone.now())
    ensure_fleet("default")
    ensure_fleet("batch")


def flagged():
    listed = list(list_deploys(APPROVER, flagged=True))
    assert listed == [deploy for deploy in list_deploys(APPROVER) if deploy.flagged]
    return listed


def test_a_request_reaches_its_fleet_only_once_someone_else_approves(time_machine):
    grant = granted(**SHELL, hosts=["Example.org"], fleet="default", emergency=False, by=ADMIN)
    for actor in (ADMIN, SYSTEM, RESPONDER, acting("approver", "u-1")):
        with pytest.raises(Forbidden):
            approve_grant(actor, grant.pk, reason="Fine")
    assert (grant.status, state_of().grants) == ("waiting", ())
    time_machine.shift(timedelta(hours=1))
    grant = approve_grant(APPROVER, grant.pk, reason="Fine")
    [sent] = state_of().grants
    assert (sent.id, sent.tools, sent.hosts) == (grant.uid, ("shell",), ("example.org:443",))
    assert sent.expires_at > timezone.now() + timedelta(minutes=29)
    assert (state_of("batch").grants, emergencies(grant.requested_at)) == ((), [])


def test_declaring_an_emergency_starts_a_waiting_request_once():
    waiting = granted(**SHELL, emergency=False)
    assert granted(**SHELL) == granted(**SHELL) == waiting
    assert (emergencies(waiting.requested_at), len(state_of().grants)) == ([waiting], 1)


def test_a_declined_or_old_request_cannot_be_approved(time_machine):
    declined = revoke_grant(APPROVER, granted(emergency=False).pk)
    old = granted(emergency=False)
    time_machine.shift(timedelta(days=1))
    for grant, status in ((declined, "declined"), (old, "lapsed")):
        with pytest.raises(Conflict, match=status):
            approve_grant(APPROVER, grant.pk, reason="Fine")


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"minutes": 241}, "1 to 240"),
        ({"minutes": 0}, "1 to 240"),
        ({"reason": ""}, "reason"),
        ({"kind": "root"}, "kind"),
        ({"user": ""}, "user or the session"),
        ({"session": "s-1"}, "user or the session"),
        ({"tools": []}, "tools or hosts"),
        ({"tools": ["shell "]}, "one line"),
        ({"hosts": ["https://example.org/x"]}, "host:port"),
        ({"user": "ghp_" + "aB3dE5gH7jK9" * 3}, "secret"),
        ({"kind": "deploy"}, "only by fleet"),
    ],
)
def test_a_request_names_its_reason_scope_and_duration(terms, cause):
    with pytest.raises(Invalid, match=cause):
        granted(**SHELL | terms)


def test_only_a_responder_in_person_breaks_glass_and_only_for_their_tenants():
    limited = acting("responder", tenants=["acme"])
    for actor, terms in ((SYSTEM, SHELL), (APPROVER, SHELL), (limited, SHELL), (limited, {})):
        with pytest.raises(Forbidden):
            granted(**terms, by=actor)
    own, other = granted(**SHELL, tenant="acme", by=limited), granted(**SHELL, tenant="globex")
    assert list(list_grants(limited)) == [own]
    with pytest.raises(NotFound):
        revoke_grant(limited, other.pk)


def test_revocation_and_expiry_take_a_grant_out_of_the_state_once(time_machine):
    revoked, expiring = granted(**SHELL), granted(**SHELL, minutes=5)
    for _ in range(2):
        assert revoke_grant(APPROVER, revoked.pk).status == "revoked"
        sweep_grants()
    assert [grant.id for grant in state_of().grants] == [expiring.uid]
    time_machine.shift(timedelta(minutes=5))
    sweep_grants()
    sweep_grants()
    ends = AuditEntry.objects.filter(action__in=["grant.revoked", "grant.expired"])
    assert (state_of().grants, ends.count()) == ((), 2)


def test_a_grant_stays_open_until_someone_else_reviews_it_after_its_end(time_machine):
    grant = granted(**SHELL, by=ADMIN)
    with pytest.raises(Conflict, match="still in force"):
        review_exception(APPROVER, grant.exception_id, note="Early")
    revoke_grant(ADMIN, grant.pk)
    with pytest.raises(Forbidden):
        review_exception(ADMIN, grant.exception_id, note="Mine")
    assert list(list_grants(APPROVER, open=True)) == [grant]
    review_exception(APPROVER, grant.exception_id, note="Read the log")
    assert not get_grant(APPROVER, grant.pk).open
    assert AuditEntry.objects.latest("id").details["events"] == "unknown"


def test_deploying_alone_takes_ones_own_live_grant_for_that_fleet(time_machine):
    version, expired = saved("shell"), granted(minutes=1)
    time_machine.shift(timedelta(minutes=1))
    useless = [
        expired,
        revoke_grant(RESPONDER, granted().pk),
        granted(emergency=False),
        granted(fleet="batch"),
        granted(by=ADMIN),
        granted(**SHELL),
    ]
    for grant in useless:
        with pytest.raises(Forbidden):
            requested(version, grant_id=grant.pk)
    assert deploy_grant(RESPONDER, "default") is None
    grant = granted(fleet="default")
    assert deploy_grant(RESPONDER, "default") == grant
    assert requested(version, grant_id=grant.pk).flagged
    assert tools_in() == {"shell"}


def test_a_deploy_under_a_grant_is_flagged_until_someone_else_ratifies_it():
    writer = acting("admin", "writer")
    grant = granted(by=ADMIN)
    deploy = requested(saved("shell", by=writer), by=ADMIN, grant_id=grant.pk)
    revoke_grant(ADMIN, grant.pk)
    review_exception(APPROVER, grant.exception_id, note="Read the log")
    for actor in (ADMIN, writer, SYSTEM):
        with pytest.raises(Forbidden):
            review_exception(actor, deploy.exception_id, note="Fine")
    assert flagged() == [deploy]
    review_exception(APPROVER, deploy.exception_id, note="Fine")
    assert flagged() == []


@pytest.mark.parametrize(("reverter", "stays"), [(RESPONDER, True), (ADMIN, False)])
def test_only_someone_elses_revert_clears_the_flag(reverter, stays):
    deployed(saved())
    deploy = requested(saved("shell"), grant_id=granted().pk)
    undo_deploy(reverter, deploy.pk)
    assert (bool(flagged()), get_deploy(APPROVER, deploy.pk).exception.open) == (stays, stays)


def test_an_objection_leaves_the_flag():
    deploy = requested(saved("shell"), grant_id=granted().pk)
    review_exception(APPROVER, deploy.exception_id, note="No need", justified=False)
    assert flagged() == [deploy]


def test_the_log_has_the_events_that_carry_it_and_the_holders_actions(store, time_machine):
    saved("before", by=RESPONDER)
    grant = granted(**SHELL, tenant="acme")
    saved("during", by=RESPONDER)
    disable()
    revoke_grant(APPROVER, grant.pk)
    time_machine.shift(timedelta(minutes=1))
    saved("after", by=RESPONDER)
    # As from a runner that had not heard of the revocation, and from one that lies.
    store.write([stored_event(tool="shell", tenant=t, grant=grant.uid) for t in ("acme", "globex")])
    store.write([stored_event(tool="search", tenant="acme")])

    grant = get_grant(APPROVER, grant.pk)
    log = grant_log(APPROVER, grant)
    assert [(each.tool, each.events) for each in log.touched] == [("shell", 2)]
    assert [entry.action for entry in log.actions] == ["bundle.saved", "grant.emergency_declared"]
    limited = grant_log(acting("auditor", tenants=["acme"]), grant)
    assert ([event.tenant for event in limited.events], limited.action_count) == (["acme"], 1)
    with pytest.raises(Forbidden):
        grant_log(acting("viewer"), grant)


@pytest.mark.parametrize("emergency", [True, False])
def test_removing_a_tool_that_a_live_grant_names_is_widening(emergency):
    deployed(saved("search", "shell"))
    grant = granted(**SHELL, emergency=emergency)
    granted(**SHELL, fleet="batch")
    deploy = requested(saved("search"))
    assert deploy.waiting
    assert "break-glass" in deploy.summary
    revoke_grant(APPROVER, grant.pk)
    assert requested(deploy.version).status == "applied"


@pytest.mark.parametrize(
    ("field", "values", "stays"),
    [
        ("isolation", ("vm", "none", "wasm"), True),
        ("calls_per_session", (10, 100, 1000), True),
        ("egress", ([], ["a.example.org"], ["*.example.org"]), True),
        ("egress", ([], ["a.example.org"], ["a.example.org", "b.example.org"]), False),
    ],
)
def test_a_take_back_clears_the_flag_only_if_no_widening_remains(field, values, stays):
    before, after, later = ({field: value} for value in values)
    deployed(saved(**before))
    deploy = requested(saved("shell", **after), grant_id=granted().pk)
    deployed(saved("shell", **later))
    take_back_deploy(ADMIN, deploy.pk)
    assert (tools_in(), bool(flagged())) == (set(), stays)


def test_a_deploy_can_be_reviewed_again_while_it_is_flagged():
    deploy = requested(saved("shell"), grant_id=granted().pk)
    for _ in range(2):
        review_exception(APPROVER, deploy.exception_id, note="No need", justified=False)
    undo_deploy(RESPONDER, deploy.pk)
    review_exception(APPROVER, deploy.exception_id, note="It is gone")
    assert flagged() == []
    assert AuditEntry.objects.filter(action="exception.reviewed").count() == 2
    with pytest.raises(Conflict):
        review_exception(ADMIN, deploy.exception_id, note="No", justified=False)
