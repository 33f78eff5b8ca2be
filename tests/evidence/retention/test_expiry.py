from datetime import timedelta

import pytest
from django.utils import timezone

from evidence.retention.actions import place_hold, release_hold, set_retention
from evidence.retention.expiring import expire
from evidence.retention.models import Hold, Retention
from fleet.reviews.models import ExceptionRecord
from ingest.destinations.models import Destination
from ingest.detectors.findings import Finding, Span
from ingest.seals.models import Seal
from ingest.seals.verify import verify_events
from ingest.store.interface import Filter, StoreUnavailable, total
from ingest.streams.models import Stream
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.raising import report
from sandwatch.evidence.verify import verify_pack
from tests.support.events import stored_event
from tests.support.packs import exported, rows_of, run_sql, seal, today
from tests.support.policy import deployed, granted, saved
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.audit.verify import BrokenLog, verify_log

pytestmark = pytest.mark.django_db


@pytest.fixture
def after(store, time_machine):
    """Lets days pass and expiry run, checks all, and returns each event's excerpt by its id."""
    time_machine.move_to(timezone.now().replace(hour=12))

    def run(days):
        time_machine.shift(timedelta(days=days))
        expire()
        verify_log()
        verify_events()
        return {each.event.id: each.event.excerpt for each in store.scan(SYSTEM.scope, Filter())}

    return run


def event(name, **fields):
    return stored_event(id=name, excerpt="text", **fields)


def counted(store):
    return total(store.aggregate(SYSTEM.scope, Filter())).events


def test_each_kind_has_its_own_period_and_none_breaks_a_proof(store, after, tmp_path):
    period = today()
    probe = event("probe", type="probe", attributes={"name": "host_path", "result": "pass"})
    seal(store, event("call", attributes={"a": "needle"}), probe)
    assert after(30) == {"call": "text", "probe": "text"}
    assert after(1) == {"call": "", "probe": "text"}
    assert store.page(SYSTEM.scope, Filter(text="needle"), limit=1).events == []
    assert verify_pack(exported(tmp_path, events=True, **period)).events == 2
    assert len(after(59)) == 2
    assert (after(1), counted(store), Seal.objects.count()) == ({}, 2, 0)
    pack = exported(tmp_path, events=True, **period)
    assert verify_pack(pack).events == 0
    expired = [(g["subject"], g["count"]) for g in rows_of(pack, "gaps") if g["kind"] == "expired"]
    assert expired == [("events", 2), ("excerpts", None)]
    after(309)
    assert (counted(store), AuditEntry.objects.filter(body="").count()) == (2, 0)
    after(1)
    assert (counted(store), AuditEntry.objects.get(pk=1).body) == (0, "")
    assert run_sql(store, "SELECT COUNT(*) FROM event_rollups") == [(0,)]
    assert verify_pack(exported(tmp_path, events=True, **period)).manifest.gaps["expired"] == 4
    after(800)


def test_a_hold_keeps_all_of_its_tenant_and_period_until_it_is_released(store, after, person):
    now = timezone.now()
    earlier = event("earlier", tenant="acme", time=now - timedelta(hours=2))
    seal(store, event("held", tenant="acme"), earlier, event("other", tenant="globex"))
    person("auditor")
    hold = place_hold(SYSTEM, reason="Dispute", tenant="acme", start=now - timedelta(hours=1))
    assert after(40) == {"earlier": "", "held": "text", "other": ""}
    assert (after(400), counted(store)) == ({"held": "text"}, 2)
    assert AuditEntry.objects.filter(action="user.created").exists()
    release_hold(SYSTEM, hold.pk, reason="Settled")
    assert (after(1), counted(store)) == ({}, 0)
    assert not AuditEntry.objects.filter(action="user.created").exists()
    assert ExceptionRecord.objects.get().kind == "retention_shortened"


def test_a_held_event_cannot_be_removed_under_cover_of_expiry(store, after):
    seal(store, event("held", tenant="acme"))
    place_hold(SYSTEM, reason="Dispute")
    after(500)
    run_sql(store, "DELETE FROM events")
    with pytest.raises(BrokenLog, match="has been removed"):
        after(1)


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda: Retention(pk=1, events=30).save(), "periods are not those"),
        (lambda: Hold.objects.update(tenant="globex"), "Legal hold .* is not as"),
        (lambda: Hold.objects.all().delete(), "Legal hold .* is not as"),
    ],
)
def test_an_edited_period_or_hold_stops_expiry(store, after, edit, cause):
    seal(store, event("held", tenant="acme"))
    place_hold(SYSTEM, reason="Dispute", tenant="acme")
    edit()
    with pytest.raises(BrokenLog, match=cause):
        after(500)
    assert verify_events().sealed == 1


def test_expiry_does_not_cover_an_edit(store, after):
    seal(store, event("edited"), event("sound"))
    run_sql(store, "UPDATE events SET tool = 'ls' WHERE id = 'edited'")
    with pytest.raises(BrokenLog, match=r"Event edited .* has been changed"):
        after(100)


def test_an_open_alert_keeps_its_evidence(store, after):
    now = timezone.now()
    seal(store, event("evidence", tool="shell"), event("other", tool="search"))
    about = {"signal": "deny_rate", "key": "k", "title": "Denials", "series": {"tool": "shell"}}
    report(Finding(severity="page", span=Span(now, now), count=1, **about))
    assert after(500) == {"evidence": "text"}
    resolve(SYSTEM, Alert.objects.get(key="k").pk, resolution="expected")
    assert after(1) == {}


def test_events_that_approvals_and_grants_cite_last_as_long_as_the_audit_log(store, after):
    deployed(saved("search"))
    grant = granted("sandbox", user="u-1", tools=["python"])
    calls = [event(tool, tool=tool, role="analyst") for tool in ("shell", "search")]
    seal(store, event("granted", grant=grant.uid), *calls)
    deployed(saved("search", "shell"))
    assert after(400) == {"granted": "text", "shell": "text"}
    assert after(1) == {}


def test_an_old_file_lasts_a_day_and_a_future_time_is_no_shelter(store, after):
    far = timedelta(days=5000)
    seal(store, event("old", time=timezone.now() - far), event("next", time=timezone.now() + far))
    assert list(after(0.5)) == ["old", "next"]
    assert list(after(1)) == ["next"]
    assert after(90) == {}


def test_expiry_takes_small_steps_and_goes_on_after_a_fault(store, after, monkeypatch):
    monkeypatch.setattr("evidence.retention.expiring_events.ROWS_PER_STEP", 2)
    seal(store, *(event(str(number)) for number in range(5)))
    steps, delete = [], store.expire_events

    def step(records):
        steps.append(len(records))
        if len(steps) == 2:
            raise StoreUnavailable("Busy.")
        delete(records)

    monkeypatch.setattr(store, "expire_events", step)
    with pytest.raises(StoreUnavailable):
        after(100)
    assert verify_events().sealed == 3
    assert (after(0), steps) == ({}, [2, 2, 2, 1])


def test_the_room_of_expired_events_is_used_again(store, after, settings):
    is_sqlite = settings.EVENT_STORE_URL.startswith("sqlite")
    tables = "SELECT SUM(pg_total_relation_size(relid)) FROM pg_partition_tree('events')"
    set_retention(SYSTEM, excerpts=1, events=1, reason="Small disk")
    sizes = []
    for _ in range(3):
        seal(store, *(stored_event(excerpt="word " * 100) for _ in range(500)))
        sizes += run_sql(store, "PRAGMA page_count" if is_sqlite else tables)[0]
        assert after(2) == {}
    assert sizes[2] < 1.2 * float(sizes[0])


def test_keeping_less_takes_an_admin_a_reason_and_a_second_person(api):
    admin, auditor = api("admin"), api("auditor")

    def change(client, **body):
        return client.patch("/api/v1/retention", body, format="json")

    assert change(auditor, events=200).status_code == 403
    assert auditor.post("/api/v1/holds", {"reason": "Mine"}, format="json").status_code == 403
    for body in ({"events": 60}, {"events": 500}, {"audit": 29, "reason": "Less"}, {"event": 99}):
        assert change(admin, **body).status_code == 400
    assert change(admin, events=200).status_code == 200
    assert not ExceptionRecord.objects.exists()
    change(admin, events=60, reason="Cost")
    days = {"excerpts": 30, "events": 60, "rollups": 400, "audit": 400}
    assert auditor.get("/api/v1/retention").json() == days
    [exception] = auditor.get("/api/v1/exceptions?open=true").json()["results"]
    assert exception["summary"] == "Retention of events from 200 to 60 days: Cost"
    review = f"/api/v1/exceptions/{exception['id']}/review"
    assert admin.post(review, {"note": "Mine"}, format="json").status_code == 403
    hold = admin.post("/api/v1/holds", {"reason": "Dispute"}, format="json").json()
    admin.post(f"/api/v1/holds/{hold['id']}/release", {"reason": "Settled"}, format="json")
    assert auditor.get("/api/v1/holds").json()["results"][0]["released_by"] == "admin"


def test_streams_and_destinations_go_with_the_rollups_unless_held(after, store):
    fields = {"runner": "r-1", "boot": "b1", "destination": "example.org:443"}
    seal(store, *(event(tenant, tenant=tenant, **fields) for tenant in ("acme", "globex")))
    hold = place_hold(SYSTEM, reason="Dispute", tenant="acme")

    def left():
        return Stream.objects.count(), sorted(Destination.objects.values_list("tenant", flat=True))

    after(399)
    assert left() == (1, ["acme", "globex"])
    after(3)
    assert left() == (1, ["acme"])
    release_hold(SYSTEM, hold.pk, reason="Settled")
    after(0)
    assert left() == (0, [])
