"""What a pack says of an edited database, and that honest work never looks like one."""

import re
from datetime import timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from evidence.packs import assembling
from evidence.packs.changes import list_changes
from evidence.packs.reconciling import Ledger
from evidence.retention.expiring import expire
from evidence.reviews.models import Review
from fleet.deploys.approving import reject_deploy
from fleet.deploys.models import Deploy
from fleet.grants.actions import revoke_grant
from fleet.grants.models import Grant
from fleet.reviews.actions import review_exception
from fleet.reviews.models import ExceptionRecord
from fleet.toggles.actions import lift_toggle, set_toggle
from fleet.toggles.models import Toggle
from ingest.store.interface import StoreUnavailable
from sandwatch.evidence.verify import verify_pack
from tests.support.events import stored_event
from tests.support.packs import exported, files_of, rows_of, seal, today
from tests.support.policy import APPROVER, RESPONDER, deployed, granted, requested, saved
from tests.support.reviews import GATE, counted, signed
from trust.actors import SYSTEM
from trust.people.models import User
from trust.tokens.actions import create_token

pytestmark = pytest.mark.django_db


def faults_in(pack):
    return [gap["subject"] for gap in rows_of(pack, "gaps") if gap["kind"] == "integrity"]


def test_a_seal_that_is_made_during_an_export_does_not_spoil_it(store, tmp_path, monkeypatch):
    seal(store, stored_event())
    write_events = assembling.write_events

    def while_ingest_goes_on(*arguments):
        counts = write_events(*arguments)
        seal(store, stored_event())
        return counts

    monkeypatch.setattr(assembling, "write_events", while_ingest_goes_on)
    assert verify_pack(exported(tmp_path, events=True)).events == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda review: {"frozen": review.frozen.replace(GATE["change"], "Something easier")},
        lambda review: {"signed_by": "another"},
        lambda review: {"signed_at": None},
        lambda review: {"id": review.pk + 1},
    ],
)
def test_an_edited_review_is_a_fault(store, tmp_path, edit):
    review = signed(counted())
    assert faults_in(exported(tmp_path)) == []
    Review.objects.update(**edit(review))
    assert f"review-{review.pk}" in faults_in(exported(tmp_path))


@pytest.mark.parametrize(
    "edit",
    [
        lambda: User.objects.update(tenants=None),
        lambda: User.objects.update(is_active=False),
        lambda: User.objects.update(name="planted"),
    ],
)
def test_an_edited_account_is_a_fault(store, person, tmp_path, edit):
    person("admin", tenants=["acme"])
    assert faults_in(exported(tmp_path)) == []
    edit()
    assert User.objects.get().name in faults_in(exported(tmp_path))


@pytest.mark.parametrize(
    "edit",
    [
        lambda: Toggle.objects.filter(lifted_at=None).update(lifted_at=timezone.now()),
        lambda: Toggle.objects.update(expires_at=timezone.now()),
        lambda: Grant.objects.update(revoked_at=timezone.now()),
        lambda: Grant.objects.update(tools=["python"]),
        lambda: Grant.objects.update(exception=None),
        lambda: Deploy.objects.update(closed_at=timezone.now()),
        lambda: Deploy.objects.update(replay_record={}),
        lambda: ExceptionRecord.objects.filter(kind="break_glass").update(outcome="ratified"),
        lambda: ExceptionRecord.objects.filter(kind="toggle_lifted").update(reviewed_by="another"),
        lambda: ExceptionRecord.objects.filter(kind="toggle_lifted").delete(),
    ],
)
def test_an_edited_end_or_exception_is_not_reconciled(store, edit):
    deployed(saved("search"))
    granted("sandbox", user="u-1", tools=["python", "shell"])
    for tool in ("kept", "lifted"):
        toggle, _ = set_toggle(RESPONDER, kind="disable_tool", target=tool, reason="Stop")
    lift_toggle(RESPONDER, toggle.pk, reason="Over")
    assert {each.reconciled for each in list_changes(SYSTEM, **today())} == {"yes"}
    edit()
    assert [each.reconciled for each in list_changes(SYSTEM, **today())].count("no")


def test_a_backdated_change_does_not_pass_for_expired(store, time_machine):
    began = timezone.now()
    deployed(saved("search"))
    time_machine.move_to(began + timedelta(days=500))
    expire()
    deploy = deployed(saved("search", "shell"))

    def states():
        changes = list_changes(SYSTEM, began, timezone.now() + timedelta(days=1))
        return [each.reconciled for each in sorted(changes, key=lambda each: each.reference)]

    assert states() == ["expired", "yes"]
    Deploy.objects.filter(pk=deploy.pk).update(requested_at=began, requested_by="another")
    assert states() == ["expired", "no"]


def test_a_tenants_review_holds_nothing_of_another(history, store, tmp_path):
    seal(store, stored_event(fleet="globex", tenant="globex"))
    create_token(SYSTEM, "runner", "r-9", fleet="globex", tenants=["globex"])
    deployed(history.deploy.version, "globex")
    assert "in fleet globex" in counted().figures_json
    review = signed(counted(tenant="acme"))
    held = files_of(exported(tmp_path, tenant="acme"))[f"reviews/{review.pk}.json"]
    assert re.findall(rb".{0,60}globex", held.lower()) == []


def test_every_honest_ending_is_reconciled(store, time_machine):
    time_machine.move_to(timezone.now())
    terms = {"kind": "disable_tool", "reason": "Stop"}
    soon = (timezone.now() + timedelta(minutes=5)).astimezone(ZoneInfo("Asia/Kolkata"))
    for tool in ("replaced", "expired"):
        set_toggle(RESPONDER, target=tool, expires_at=soon, **terms)
    lift_toggle(RESPONDER, set_toggle(RESPONDER, target="replaced", **terms)[0].pk, reason="Over")
    for user, emergency in (("revoked", True), ("declined", False)):
        grant = granted("sandbox", user=user, tools=["python"], emergency=emergency)
        revoke_grant(RESPONDER, grant.pk)
    reject_deploy(APPROVER, requested(saved("shell")).pk, reason="Too wide")
    time_machine.shift(timedelta(hours=1))
    set_toggle(RESPONDER, target="expired", **terms)
    for exception in ExceptionRecord.objects.all():
        review_exception(APPROVER, exception.pk, note="Checked")
    assert [each.differences for each in list_changes(SYSTEM, **today())] == [[]] * 7


def test_a_change_that_is_made_while_they_are_listed_is_no_fault(store, monkeypatch):
    def ledger_then_toggle():
        ledger = Ledger()
        set_toggle(RESPONDER, kind="disable_tool", target="shell", reason="Stop")
        return ledger

    monkeypatch.setattr("evidence.packs.changes.Ledger", ledger_then_toggle)
    assert [each.reconciled for each in list_changes(SYSTEM, **today())] == ["yes"]


def test_an_export_gives_way_to_an_expiry_of_its_events(store, tmp_path, monkeypatch, time_machine):
    period, write_events = today(), assembling.write_events
    seal(store, stored_event())
    time_machine.move_to(timezone.now() + timedelta(days=100))

    def after_expiry(*arguments):
        expire()
        return write_events(*arguments)

    monkeypatch.setattr(assembling, "write_events", after_expiry)
    with pytest.raises(StoreUnavailable, match="during the export"):
        exported(tmp_path, events=True, **period)


@pytest.mark.parametrize("void", [lambda: saved("search", "python"), lambda: deployed(saved())])
def test_a_request_that_became_void_is_no_sign_of_tampering(store, tmp_path, void):
    deployed(saved("search"))
    request = requested(saved("search", "shell"))
    void()
    request.refresh_from_db()
    assert request.status == Deploy.Status.VOID
    assert [
        gap for gap in rows_of(exported(tmp_path), "gaps") if gap["kind"] == "unreconciled"
    ] == []
    request.closed_at += timedelta(hours=1)
    assert Ledger().differences(request) == ["closed_at differs"]
