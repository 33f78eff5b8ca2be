from datetime import timedelta

import msgspec
import pytest
from django.db import transaction
from django.utils import timezone

from fleet.states.issuing import ensure_fleet
from fleet.states.models import Fleet
from fleet.toggles.actions import lift_toggle, set_toggle
from fleet.toggles.models import Toggle
from fleet.toggles.queries import containment_reasons, list_toggles, reach
from fleet.toggles.reaching import Reach
from sandwatch.control.state import verify_state
from sandwatch.signatures import Signed
from tests.support.control import disable
from tests.support.events import stored_event
from tests.support.threads import at_once
from trust import keys
from trust.actors import SYSTEM
from trust.errors import Forbidden, Invalid, NotFound
from trust.models import AuditEntry
from trust.scope import EVERYTHING

pytestmark = pytest.mark.django_db
SHELL = {"kind": "disable_tool", "target": "shell", "reason": "Abuse"}
SECRET = "ghp_" + "a1B2c3D4e5F6" * 3


def disabled_in(name):
    with transaction.atomic():
        signed = msgspec.json.decode(ensure_fleet(name).signed, type=Signed)
    state = verify_state(signed, root_hash=keys.root_hash(), fleet=name).state
    return {toggle.target for toggle in state.toggles}


def test_a_second_click_changes_nothing(person):
    responder = person("responder").actor
    toggle, created = set_toggle(responder, **SHELL, tenant="acme")
    assert (created, toggle.description) == (True, "Disable shell for tenant acme")
    assert set_toggle(responder, **SHELL, tenant="acme") == (toggle, False)
    assert lift_toggle(responder, toggle.pk).lifted_at == lift_toggle(SYSTEM, toggle.pk).lifted_at
    entries = AuditEntry.objects.filter(action__startswith="toggle").order_by("id")
    assert list(entries.values_list("action", "actor", "tenant")) == [
        ("toggle.set", "responder", "acme"),
        ("toggle.lifted", "responder", "acme"),
    ]


@pytest.mark.django_db(transaction=True)
def test_responders_acting_at_once_lose_no_change_and_double_none():
    disabled_in("default")
    at_once(
        disable,
        disable,
        lambda: disable("fetch"),
        lambda: disabled_in("new"),
        lambda: disable("sql"),
    )
    assert Toggle.objects.count() == 3
    assert disabled_in("default") == disabled_in("new") == {"shell", "fetch", "sql"}


def test_only_a_toggle_for_everything_reaches_a_later_fleet():
    disable("shell")
    disable("fetch", fleet="default")
    assert (disabled_in("default"), disabled_in("later")) == ({"shell", "fetch"}, {"shell"})


def test_revisions_rise_when_the_clock_goes_back(time_machine):
    disabled_in("default")
    before = Fleet.objects.get().revision
    time_machine.move_to(timezone.now() - timedelta(hours=1))
    disable()
    assert Fleet.objects.get().revision == before + 1


def test_roles_and_tenants_limit_who_may_act_and_see(person):
    limited = person("responder", tenants=["acme"]).actor
    other = disable(tenant="globex")
    for actor, tenant in [(person("viewer").actor, "acme"), (limited, ""), (limited, "globex")]:
        with pytest.raises(Forbidden):
            set_toggle(actor, **SHELL, tenant=tenant)
    with pytest.raises(NotFound):
        lift_toggle(limited, other.pk)
    own, _ = set_toggle(limited, **SHELL, tenant="acme")
    assert list(list_toggles(limited)) == [own]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"kind": "explode"}, "disable_tool"),
        ({"target": ""}, "Name the tool"),
        ({"target": "a\x00b"}, "control characters"),
        ({"target": "x" * 257}, "longer"),
        ({"reason": " "}, "reason"),
        ({"fleet": "a b"}, "fleet name"),
    ],
)
def test_a_bad_toggle_is_refused_with_its_cause(change, cause):
    with pytest.raises(Invalid, match=cause):
        set_toggle(SYSTEM, **SHELL | change)


def test_a_secret_pasted_into_a_reason_is_not_kept():
    toggle, _ = set_toggle(SYSTEM, **SHELL | {"reason": f"Saw {SECRET}"})
    lift_toggle(SYSTEM, toggle.pk, reason=f"Rotated {SECRET}")
    kept = str([*Toggle.objects.values(), *AuditEntry.objects.values()])
    assert "Rotated" in kept
    assert SECRET not in kept


def test_a_lifted_toggle_explains_denials_only_up_to_its_lift():
    disabled_in("web")
    lifted_at = lift_toggle(SYSTEM, disable(fleet="web").pk).lifted_at
    second = timedelta(seconds=1)
    assert containment_reasons(EVERYTHING, "web", lifted_at - second) == {"tool_disabled"}
    assert containment_reasons(EVERYTHING, "web", lifted_at + second) == set()
    assert containment_reasons(EVERYTHING, "batch", lifted_at - second) == set()


def test_reach_counts_the_last_hour_of_that_tool(store, person):
    store.write(
        [
            stored_event(tool="shell", tenant="acme", session="s-1"),
            stored_event(tool="shell", tenant="acme", session="s-1"),
            stored_event(tool="shell", tenant="globex", session="s-2"),
            stored_event(tool="shell", tenant="acme", type="tool_result"),
            stored_event(tool="fetch", tenant="initech", session="s-3"),
            stored_event(tool="shell", time=timezone.now() - timedelta(hours=2)),
        ]
    )
    limited = person("viewer", tenants=["acme"]).actor
    assert reach(SYSTEM, kind="disable_tool", target="shell") == Reach(0, 3, 2, 2)
    assert reach(limited, kind="disable_tool", target="shell") == Reach(0, 2, 1, 1)
