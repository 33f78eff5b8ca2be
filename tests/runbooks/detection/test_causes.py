from datetime import timedelta

import pytest

from fleet.reviews.models import ExceptionRecord
from fleet.toggles.actions import lift_toggle
from fleet.toggles.models import Toggle
from runbooks.alerts.models import Alert
from runbooks.causes.containment import contain_automatically, set_containment
from tests.support.control import disable
from tests.support.policy import RESPONDER, deployed, saved
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.errors import Forbidden, Invalid


def test_runners_are_compared_by_version_and_the_deploy_is_named(live):
    deployed(saved("search", "shell"))
    live.calm(6, policy="default@1")
    live.clock.shift(timedelta(seconds=5))
    deploy = deployed(saved("search"))
    live.send(25, decision="allow", policy="default@2")
    live.work(40)
    live.send(60, decision="allow", policy="default@1")
    live.deny(policy="default@2")
    live.work()
    cause = Alert.objects.get().cause
    assert cause["sentence"] == (
        "Began 40 s after default@2 reached these runners; those on @1 are normal"
    )
    assert cause["deploy_id"] == deploy.pk


def test_a_stray_denial_before_a_deploy_does_not_clear_it(live):
    deployed(saved("search", "shell"))
    live.clock.shift(timedelta(hours=2))
    live.calm(6, policy="default@1")
    live.send(1, decision="deny", tool="python", policy="default@1")
    live.clock.shift(timedelta(seconds=100))
    deploy = deployed(saved("search"))
    live.clock.shift(timedelta(seconds=20))
    live.deny(policy="default@2", role="analyst")
    live.work()
    cause = Alert.objects.get().cause
    assert (cause["deploy_id"], cause["sentence"]) == (
        deploy.pk,
        "Rose after default@2 was deployed; default@1 would have allowed these",
    )


def test_a_deploy_is_cleared_when_both_versions_suffer_alike(live):
    deployed(saved("search", "shell"))
    live.calm(6, policy="default@1")
    deployed(saved("search"))
    for version in ("default@1", "default@2"):
        live.deny(policy=version)
    live.work()
    assert Alert.objects.get().cause["sentence"].startswith("No change is implicated: runners on")


def test_with_no_recent_change_it_says_so(live):
    deployed(saved("search"))
    live.clock.shift(timedelta(hours=2))
    live.calm(6, policy="default@1")
    live.deny(policy="default@1")
    live.work()
    assert Alert.objects.get().cause["kind"] == "none"


@pytest.mark.parametrize(("tool", "kind"), [("shell", "toggle"), ("python", "none")])
def test_a_toggle_that_just_ended_is_a_suspect_for_its_own_target(live, tool, kind):
    toggle = disable(tool)
    live.calm(6)
    lift_toggle(SYSTEM, toggle.pk, reason="Fixed")
    live.work(30)
    live.deny()
    live.work()
    assert Alert.objects.get().cause["kind"] == kind


@pytest.mark.parametrize(
    ("events", "offer"),
    [
        ([{"tenant": "acme"}], {"kind": "disable_tool", "target": "shell", "tenant": "acme"}),
        (
            [{"tenant": "acme"}, {"tenant": "globex"}],
            {"kind": "disable_tool", "target": "shell", "tenant": ""},
        ),
        (
            [{"type": "egress", "destination": f"{name}.drop.example:443"} for name in "ab"],
            {"kind": "block_destination", "target": "drop.example", "tenant": ""},
        ),
        (
            [{"tool": tool, "session": "s-1", "tenant": "acme"} for tool in "abc"],
            {"kind": "invalidate_sessions", "session": "s-1", "tenant": "acme"},
        ),
    ],
    ids=["one tenant", "two tenants", "one domain", "one session"],
)
def test_the_narrowest_toggle_that_covers_the_spike_is_offered(live, events, offer):
    live.calm(6)
    for fields in events:
        live.deny(80, **fields)
    live.work()
    assert Alert.objects.get().suggested_toggle == offer | {"fleet": "default"}


class TestAutomaticContainment:
    @pytest.fixture(autouse=True)
    def known_fleet(self, live):
        deployed(saved("search"))

    def probe(self, live, tenant):
        live.send(type="egress", destination="169.254.169.254:80", tenant=tenant)
        live.work()
        contain_automatically()

    def test_it_waits_for_a_person_unless_the_signal_opted_in(self, live):
        self.probe(live, "acme")
        assert not Toggle.objects.exists()

    def test_it_sets_one_toggle_for_the_tenant_which_awaits_review(self, live):
        set_containment(SYSTEM, "egress", per_hour=3)
        self.probe(live, "acme")
        contain_automatically()
        toggle = Toggle.objects.get()
        assert (toggle.target, toggle.tenant, toggle.expires_at) == (
            "169.254.169.254",
            "acme",
            None,
        )
        assert ExceptionRecord.objects.get(reviewed_at=None).subject == str(toggle.pk)
        assert AuditEntry.objects.filter(action="alert.contained").count() == 1

    def test_it_stops_at_its_limit_and_says_so(self, live):
        set_containment(SYSTEM, "egress", per_hour=1)
        self.probe(live, "acme")
        self.probe(live, "globex")
        assert Toggle.objects.count() == 1
        last = Alert.objects.get(tenant="globex").timeline.last()
        assert last.text == "The limit of 1 an hour has been reached."
        live.clock.shift(timedelta(hours=1))
        self.probe(live, "initech")
        assert Toggle.objects.count() == 2

    def test_a_late_page_is_not_contained_for_joining_a_timely_ticket(self, live):
        set_containment(SYSTEM, "egress", per_hour=3)
        who = {"type": "egress", "tenant": "acme", "decision": "deny"}
        live.send(destination="10.0.0.8:22", **who)
        live.work()
        live.send(minutes_ago=8, destination="169.254.169.254:80", **who)
        live.work()
        contain_automatically()
        assert not Toggle.objects.exists()
        assert "arrived late" in Alert.objects.get().timeline.last().text

    def test_it_is_never_wider_than_a_tenant(self, live):
        set_containment(SYSTEM, "egress", per_hour=3)
        self.probe(live, "")
        assert not Toggle.objects.exists()
        assert Alert.objects.get().timeline.last().kind == "not_contained"

    def test_only_an_admin_opts_in_and_only_a_known_signal(self):
        with pytest.raises(Forbidden):
            set_containment(RESPONDER, "egress", per_hour=3)
        with pytest.raises(Invalid, match="The signal is one of"):
            set_containment(SYSTEM, "runner_health", per_hour=3)
