from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.deploys import budgets, replay
from fleet.deploys.previews import preview_deploy
from fleet.deploys.queries import recorded_replay
from tests.support.control import disable
from tests.support.events import stored_event
from tests.support.policy import RESPONDER, acting, deployed, requested, saved

pytestmark = pytest.mark.usefixtures("db")


def calls(count, tool, **fields):
    return [stored_event(tool=tool, **{"role": "analyst", **fields}) for _ in range(count)]


def replayed(version, actor=RESPONDER, **more):
    return preview_deploy(actor, fleet="default", version=version.label, **more).replay


def test_a_replay_says_what_changes_for_whom_in_this_fleets_last_week(store):
    deployed(saved("search", "fetch", egress=["example.org"]))
    disable("fetch")
    store.write(
        calls(1, "fetch", user="u-1", tenant="acme")
        + calls(2, "fetch", user="u-2", tenant="acme")
        + calls(4, "shell", decision="deny")
        + calls(5, "search")
        + calls(1, "", type="egress", destination="Example.org:443")
        + calls(2, "")
        + calls(1, "fetch", type="tool_result")
        + calls(1, "fetch", fleet="batch")
        + calls(1, "fetch", time=timezone.now() - timedelta(days=8))
    )
    result = replayed(saved("search", "shell"))
    assert (result.calls, result.newly_denied, result.newly_allowed) == (15, 4, 4)
    assert result.unjudged_reasons == {replay.UNNAMED: 2}
    assert [(row.reason, row.tenant, row.calls, row.users) for row in result.denied] == [
        ("tool_not_allowed", "acme", 3, ["u-2", "u-1"]),
        ("destination_not_allowed", "", 1, []),
    ]


def test_observing_fleets_are_replayed_as_if_they_enforced(store):
    first = deployed(saved("search"), mode="observe").version
    store.write(calls(1, "search") + calls(2, "shell"))
    starting, staying = replayed(first, mode="enforce"), replayed(saved())
    assert (starting.newly_denied, starting.hypothetical) == (2, False)
    assert (staying.newly_denied, staying.hypothetical) == (1, True)


def test_a_budget_is_replayed_in_order_or_not_judged(store, monkeypatch):
    deployed(saved("search", "fetch"))
    earlier = timezone.now() - timedelta(hours=1)
    store.write(
        calls(3, "search", session="long", time=earlier)
        + calls(2, "fetch", session="long")
        + calls(3, "fetch", session="short")
    )
    version = saved("search", "fetch", calls_per_session=3)
    [row] = replayed(version).denied
    assert (row.tool, row.reason, row.calls) == ("fetch", "budget_exceeded", 2)
    monkeypatch.setattr(budgets, "MAX_IN_ORDER", 4)
    result = replayed(version)
    assert (result.newly_denied, result.unjudged_reasons) == (0, {replay.TOO_MANY: 5})
    result = replayed(saved("search", calls_per_session=3))
    assert (result.newly_denied, result.unjudged_reasons) == (5, {replay.TOO_MANY: 3})


def test_what_the_events_cannot_tell_is_counted_as_not_judged(store):
    deployed(saved("search", "wipe"))
    store.write(calls(1, "wipe") + calls(2, "search", role="", source="otlp"))
    tools = {"search": {"roles": ["ops"]}, "wipe": {"roles": ["analyst"], "tags": ["irreversible"]}}
    result = replayed(saved(tools=tools))
    assert result.unjudged_reasons == {replay.CONFIRMATION: 1, replay.NO_ROLE: 2}
    assert (result.unjudged, result.newly_denied) == (3, 0)


def test_a_limited_person_sees_only_their_tenants_calls(store):
    deployed(saved())
    store.write(calls(1, "shell", tenant="acme") + calls(2, "shell", tenant="globex"))
    limited, deploy = acting("approver", tenants=["acme"]), requested(saved("shell"))
    result = replayed(deploy.version, limited)
    assert (result.calls, [row.tenant for row in result.allowed]) == (1, ["acme"])
    assert (recorded_replay(limited, deploy), recorded_replay(RESPONDER, deploy).calls) == (None, 3)
