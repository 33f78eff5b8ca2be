from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone
from msgspec.structs import replace

from ingest.rescan import Counts, Rescan
from ingest.seals import amending, verify
from ingest.seals.models import Amendment, Seal, Unsealed
from ingest.seals.revising import revise_sealed
from ingest.seals.sealing import INTERVAL, seal_pending
from ingest.seals.verify import Tally, verify_events
from ingest.store.interface import Filter, Revision
from runbooks.folding import fold_events
from sandwatch.events import Redaction
from sandwatch.evidence.seals import Record
from tests.support.events import stored_event
from tests.support.leaks import token
from tests.support.packs import run_sql, seal
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.audit.verify import BrokenLog, verify_log

pytestmark = pytest.mark.django_db


@pytest.fixture
def sealed(store):
    events = [stored_event(id=f"e{n}", tenant="acme", excerpt=f"ls {n}") for n in range(3)]
    seal(store, *events)
    assert verify_events() == Tally(sealed=3)
    return events


def rescan():
    job = Rescan(SYSTEM, Filter(), fold_events)
    job.run(lambda counts: None)
    return job.counts


def test_the_hash_of_an_event_never_changes():
    """The vector of docs/pack-format.md. Every seal ever made depends on it."""
    time = datetime(2026, 3, 2, 10, 15, 4, 120000, UTC)
    event = stored_event(
        id="e-1",
        time=time,
        received_at=time.replace(second=5, microsecond=0),
        seq=0,
        excerpt="é\n",
        attributes={"b": [1.5, 1e16], "a": None},
        redactions=[Redaction(kind="password")],
    )
    record = Record(event, "00" * 16)
    text = "cde4a0aaa0afe775888e3d0792a283a3ec872d14bc3948254fcd527792693824"
    whole = "f9cb0a5994fd1bedb1905174e00c1b8591125f0190966b26034ba97024e55b10"
    assert (record.hash_of_text(), record.leaf()) == (text, (1772446504120000, whole))


def test_each_tenant_is_sealed_apart_and_a_late_arrival_gets_a_seal_too(store, time_machine):
    time_machine.move_to("2027-03-02T12:00Z")
    store.write([stored_event(tenant="acme"), stored_event(tenant="globex")])
    assert verify_events() == Tally(waiting=2)
    fold_events()
    seal_pending(INTERVAL)
    assert verify_events() == Tally(waiting=2)
    time_machine.shift(INTERVAL)
    seal_pending(INTERVAL)
    seal(store, stored_event(tenant="acme", time=timezone.now() - timedelta(days=40)))
    assert verify_events() == Tally(sealed=3)
    entries = AuditEntry.objects.filter(action="seal.added").values_list("tenant", "target")
    days = [("acme", "2027-01-21"), ("acme", "2027-03-02"), ("globex", "2027-03-02")]
    assert sorted(entries) == days


@pytest.mark.parametrize(
    ("sql", "cause"),
    [
        (
            "UPDATE events SET decision = 'allow'",
            "Event e1 .* changed since audit entry 1",
        ),
        ("UPDATE events SET excerpt = 'pwd'", "Event e1 .* has been changed"),
        ("UPDATE events SET excerpt = '', salt = ''", "Event e1 .* has been changed"),
        ("UPDATE events SET tenant = 'globex'", "Event e1 .* has been changed"),
        ("UPDATE events SET attributes = '{'", "cannot be read"),
        ('UPDATE events SET "time" = "time" - 9000000', "Event e1 .* is in no seal"),
        ("DELETE FROM events", "has been removed since audit entry 1"),
    ],
)
def test_an_edited_row_is_named(sealed, store, sql, cause):
    run_sql(store, f"{sql} WHERE id = 'e1'")
    with pytest.raises(BrokenLog, match=cause):
        verify_events()


def test_an_added_row_is_named(sealed, store):
    store.write([stored_event(id="planted")])
    run_sql(store, "DELETE FROM event_batches")
    with pytest.raises(BrokenLog, match=r"Event planted .* is in no seal"):
        verify_events()


def test_text_that_is_erased_as_expiry_would_is_named(sealed, store):
    store.expire_text(list(store.scan(SYSTEM.scope, Filter()))[:1])
    with pytest.raises(BrokenLog, match=r"Event e0 .* has lost its text"):
        verify_events()


def test_a_seal_cannot_be_trimmed_or_dropped_along_with_its_events(sealed, store):
    run_sql(store, "DELETE FROM events WHERE id = 'e0'")
    Seal.objects.update(data=bytes(Seal.objects.get().data)[40:])
    with pytest.raises(BrokenLog, match="seal of audit entry 1 has been changed"):
        verify_events()
    run_sql(store, "DELETE FROM events")
    Seal.objects.all().delete()
    with pytest.raises(BrokenLog, match="seal of audit entry 1 is missing"):
        verify_events()


def test_a_planted_amendment_excuses_nothing(sealed, store, time_machine):
    leaf = next(Seal.objects.get().leaves())
    plan = f'{{"cause":"expiry","swaps":[[[{leaf.time},"{leaf.hash}"]]]}}'
    Amendment.objects.create(seal_id=1, plan=plan)
    run_sql(store, "DELETE FROM events WHERE id = 'e0'")
    for _ in range(2):
        with pytest.raises(BrokenLog, match="has been removed"):
            verify_events()
        time_machine.move_to(timezone.now() + timedelta(hours=1))
        amending.settle_abandoned()


def test_a_rescan_appends_a_new_seal(store):
    seal(store, stored_event(excerpt=token()), stored_event(tenant=token(1)), stored_event())
    assert rescan().changed == 2
    seal_pending()
    assert verify_events() == Tally(sealed=3)
    verify_log()
    said = AuditEntry.objects.get(action="seal.replaced").details
    assert (said["cause"], said["changed"], said["events"]) == ("rescan", 1, 2)
    assert token(1) not in str(list(AuditEntry.objects.values()))


def test_a_rescan_does_not_make_an_edit_look_sound(sealed, store):
    run_sql(store, "UPDATE events SET excerpt = ? WHERE id = 'e1'", token())
    assert rescan() == Counts(scanned=3, unsealed=1)
    with pytest.raises(BrokenLog, match=r"Event e1 .* has been changed"):
        verify_events()


@pytest.mark.parametrize("store_was_changed", [True, False])
def test_a_killed_rescan_never_looks_like_tampering(
    sealed, store, monkeypatch, time_machine, store_was_changed
):
    with monkeypatch.context() as killed:
        killed.setattr(amending, "_settle", lambda actor, amendment: None)
        if not store_was_changed:
            killed.setattr(store, "revise", lambda revisions: [False])
        revise_sealed(SYSTEM, [Revision(sealed[0], replace(sealed[0], excerpt="clean"), [])])
    assert verify_events().waiting == store_was_changed
    time_machine.move_to(timezone.now() + timedelta(minutes=3))
    amending.settle_abandoned()
    assert (verify_events(), Amendment.objects.count()) == (Tally(sealed=3), 0)
    assert AuditEntry.objects.filter(action="seal.replaced").count() == store_was_changed


def test_what_happens_during_a_check_is_no_fault(sealed, store, monkeypatch):
    look_again = verify._look_again

    def meanwhile(times):
        seal_pending()
        look_again(times)

    store.write([stored_event()])
    fold_events()
    monkeypatch.setattr(verify, "_look_again", meanwhile)
    assert verify_events() == Tally(sealed=3, waiting=1)
    assert not Unsealed.objects.exists()
