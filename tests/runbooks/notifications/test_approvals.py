from django.urls import reverse

from fleet.deploys.approving import approve_deploy
from fleet.grants.models import REQUEST_LIFETIME
from tests.support.policy import APPROVER, deployed, granted, requested, saved


def titles(receiver):
    return [each["data"]["title"] for each in receiver.messages()]


def test_approvers_hear_once_of_a_deploy_and_then_of_its_answer(hook, later, store):
    approvers, pager = hook(topics=["approvals"]), hook("pager", topics=["alerts"])
    deployed(saved("search"))
    deploy = requested(saved("search", "shell"))
    later()
    later(60)
    approve_deploy(APPROVER, deploy.pk, reason="Reviewed")
    later()
    later(60)
    name = f"Deploy {deploy.pk}"
    assert (titles(approvers), pager.calls) == (
        [f"{name} needs an approver", f"{name} was approved"],
        [],
    )
    [url] = {each["data"]["url"] for each in approvers.messages()}
    assert url.endswith(reverse("deploy", args=[deploy.pk]))


def test_a_request_for_break_glass_goes_to_its_own_tenant_only(hook, later, store):
    own, other = hook(tenants=["acme"]), hook("other", tenants=["globex"])
    grant = granted("sandbox", emergency=False, tenant="acme", user="u-1", tools=["shell"])
    later()
    later(REQUEST_LIFETIME.total_seconds())
    assert titles(own) == [
        f"Break-glass grant {grant.pk} needs an approver",
        f"Grant {grant.pk} has lapsed",
    ]
    assert own.messages()[0]["data"]["url"].endswith(reverse("grant", args=[grant.pk]))
    assert other.calls == []


def test_a_review_is_asked_for_once_it_can_be_given_but_not_of_a_later_channel(hook, later, store):
    approvers, grant = hook(), granted(minutes=30)
    later(29 * 60)
    assert approvers.calls == []
    later(61)
    added_since = hook("late")
    later()
    assert titles(approvers) == [f"Exception {grant.exception_id} needs a review"]
    assert added_since.calls == []
