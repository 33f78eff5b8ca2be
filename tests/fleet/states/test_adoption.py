from datetime import timedelta

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.utils import timezone

from fleet.runners.models import Lease, Receipt, Runner
from fleet.states.models import Fleet, KnownState, Placement
from fleet.toggles.actions import lift_toggle
from fleet.toggles.models import Toggle
from sandwatch.control.messages import POLL_PATH
from sandwatch.signatures import certify
from tests.support.control import HandRunner, disable, signed_state, wait_until_confirmed
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.http.inbound import Response
from trust.models import AuditEntry

TABLES = [Fleet, KnownState, Toggle, Placement, Runner, Lease, Receipt]
SHELL = {"id": "lost", "kind": "disable_tool", "target": "shell"}


def back_up():
    return {table: list(table.objects.all()) for table in TABLES}


def restore(backup):
    for table in reversed(TABLES):
        table.objects.all().delete()
    for table, rows in backup.items():
        table.objects.bulk_create(rows)


def test_a_restored_console_adopts_the_toggles_that_it_lost(console):
    clients = [console.client("r-1"), console.client("r-2")]
    backup = back_up()
    wait_until_confirmed(disable(tenant="acme"))
    console.stop()
    restore(backup)
    console.start()

    adopted = wait_for(Toggle.objects.first)
    assert adopted.description == "Disable shell for tenant acme"
    wait_until_confirmed(adopted)
    assert not any(client.check("shell", tenant="acme") for client in clients)
    actions = AuditEntry.objects.filter(action__endswith="adopted").order_by("id")
    assert [entry.action for entry in actions] == ["toggle.adopted", "state.adopted"]
    wait_until_confirmed(lift_toggle(SYSTEM, adopted.pk))
    assert all(client.check("shell", tenant="acme") for client in clients)


def test_a_push_that_comes_first_does_not_hide_what_was_lost(console):
    client = console.client(listen=True)
    backup = back_up()
    wait_until_confirmed(disable("shell"))
    console.faults[POLL_PATH] = lambda request: Response(503)
    console.stop()
    restore(backup)
    console.start()
    wait_until_confirmed(disable("fetch"))
    console.faults.clear()
    wait_for(lambda: not client.check("shell") and not client.check("fetch"))


def test_the_next_revision_passes_an_adopted_one_from_a_faster_clock(console):
    ahead = int((timezone.now() + timedelta(days=1)).timestamp() * 1000)
    runner = HandRunner(console, state=signed_state(fleet="default", revision=ahead))
    assert runner.revision == ahead + 1


def test_adoption_neither_lifts_a_toggle_nor_sets_a_lifted_one(console):
    kept, lifted = disable("fetch"), lift_toggle(SYSTEM, disable("shell").pk)
    state = signed_state(fleet="default", revision=1, toggles=[SHELL | {"id": lifted.uid}])
    HandRunner(console, state=state)
    assert list(Toggle.objects.filter(lifted_at=None)) == [kept]


@pytest.mark.parametrize("fault", ["forged", "another fleet's"])
def test_a_state_that_is_not_the_fleets_own_is_not_adopted(console, fault):
    stranger = certify(Ed25519PrivateKey.generate(), Ed25519PrivateKey.generate(), "state")
    signer, fleet = (stranger, "default") if fault == "forged" else (None, "batch")
    HandRunner(console, state=signed_state(signer, fleet=fleet, revision=1, toggles=[SHELL]))
    assert not Toggle.objects.exists()


def test_a_state_from_a_later_version_is_not_silently_replaced(console):
    state = signed_state(fleet="default", revision=1, toggles=[SHELL | {"kind": "later"}])
    reply = HandRunner(console).send("enrol", enforces=[], state=state)
    assert (reply.status_code, "upgrade" in reply.text) == (409, True)
