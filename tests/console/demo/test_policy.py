import pytest

from console.demo.bundles import IN_FORCE, PROPOSED
from console.demo.people import cast
from console.demo.policy import stage_policy
from fleet.deploys.actions import request_deploy
from fleet.deploys.approving import approve_deploy
from fleet.deploys.models import Deploy
from fleet.deploys.queries import why_not_approve
from tests.support.policy import state_of
from trust.actors import SYSTEM, Role
from trust.people.actions import set_active


def approve_the_widening(admin):
    approve_deploy(admin, Deploy.objects.get(status="waiting").pk, reason="Fine")


def stop_enforcing(admin):
    deploy, _ = request_deploy(admin, fleet="default", mode="observe", reason="Curious")
    approve_deploy(cast(Role.APPROVER), deploy.pk, reason="Fine")


def disable_the_approver(admin):
    approve_the_widening(admin)
    set_active(SYSTEM, "demo-approver", active=False)


@pytest.mark.parametrize(
    "visit", [lambda admin: None, approve_the_widening, stop_enforcing, disable_the_approver]
)
def test_each_start_leaves_the_same_bundle_enforced_and_one_widening_waiting(store, person, visit):
    admin = person("admin", "demo-admin").actor
    stage_policy()
    visit(admin)
    stage_policy()
    assert (state_of().policy.bundle, state_of().mode) == (IN_FORCE.bundle, "enforce")
    waiting = Deploy.objects.get(status="waiting")
    assert (waiting.version.bundle, why_not_approve(admin, waiting)) == (PROPOSED.bundle, "")
