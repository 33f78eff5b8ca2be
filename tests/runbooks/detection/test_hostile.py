"""What one sandbox sends must not hide another's trouble, or stop detection."""

from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.destinations.models import Destination
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.detection import reporting
from runbooks.detection.following import MAX_FINDINGS, reopen_windows
from runbooks.detection.models import Fault, MissedWindow, Watch
from runbooks.folding import fold_events

CROSSING = {"type": "retrieval", "tenant": "acme", "resource_tenant": "globex"}


def test_an_escaped_nul_in_a_destination_is_folded(live):
    live.send(type="egress", destination="a%00b.internal:80")
    live.work()
    assert Destination.objects.get().domain == "a\ufffdb.internal"
    assert Alert.objects.get().culprit["domain"] == "a\ufffdb.internal"


def test_a_nul_in_a_projects_name_still_pages(live):
    live.send(tenant="acme", project="web", attributes={"resource_project": "a\x00b"})
    live.work()
    assert Alert.objects.get().series["q"] == "a\ufffdb"


def test_a_finding_whose_cause_cannot_be_worked_out_still_alerts(live, monkeypatch):
    monkeypatch.setattr(reporting, "assess", lambda finding: 1 / 0)
    live.send(**CROSSING)
    live.work()
    assert (Alert.objects.get().severity, Alert.objects.get().cause) == ("page", None)


def test_a_finding_that_cannot_be_reported_is_shown_and_holds_up_no_other(live, monkeypatch):
    report = reporting.report
    monkeypatch.setattr(
        reporting, "report", lambda f, known: report(f, known) if f.signal == "egress" else 1 / 0
    )
    live.send(**CROSSING)
    live.work()
    live.send(type="egress", destination="169.254.169.254:80")
    live.work()
    assert Alert.objects.get().signal == "egress"
    assert Fault.objects.get().detector == "cross_tenant"


def test_one_tenants_flood_of_findings_leaves_room_for_anothers(live):
    for n in range(MAX_FINDINGS):
        live.send(minutes_ago=0.5, type="egress", destination=f"10.0.0.{n}:22", tenant="acme")
    live.send(type="egress", destination="169.254.169.254:80", tenant="globex")
    live.work()
    assert Alert.objects.filter(tenant="globex").exists()


def test_one_sessions_many_sends_leave_room_for_anothers(live):
    for session, sends, minutes_ago in (("loud", MAX_FINDINGS, 0.6), ("quiet", 1, 0.3)):
        live.send(1, minutes_ago, type="retrieval", sensitivity="restricted", session=session)
        live.send(sends, minutes_ago / 2, type="egress", destination="a.example", session=session)
    live.work()
    assert {each.traits["session"] for each in FindingRecord.objects.all()} == {"loud", "quiet"}


def test_a_page_does_not_wait_behind_a_backlog_of_tickets(live, monkeypatch):
    monkeypatch.setattr(reporting, "_PENDING_AT_ONCE", 2)
    for n in range(8):
        live.send(type="egress", destination=f"10.0.0.{n}:22", decision="deny")
    fold_events()
    live.send(**CROSSING)
    fold_events()
    assert Alert.objects.filter(signal="cross_tenant").exists()


def test_a_fleet_that_keeps_reopening_old_windows_does_not_starve_another(live, monkeypatch):
    monkeypatch.setattr("runbooks.detection.running.CATCH_UP_SECONDS", -1)
    start = timezone.now().replace(second=0)
    reopen_windows("default", [start - timedelta(minutes=10)], timezone.now())
    for _ in range(6):
        reopen_windows("noisy", [start - timedelta(hours=9)], timezone.now())
        live.work()
    assert not MissedWindow.objects.filter(fleet="default").exists()


@pytest.mark.parametrize(("days", "relearns"), [(3, True), (20_000, False)])
def test_only_events_that_a_baseline_could_hold_have_it_learnt_again(live, days, relearns):
    live.send(minutes_ago=days * 1440)
    fold_events()
    assert bool(Watch.objects.get().changed_since) is relearns


def test_one_tenants_lasting_denials_do_not_hide_anothers_spike(live):
    live.send(3000, 30, decision="allow", tenant="large")
    live.send(3000, decision="allow", tenant="large")
    live.deny(25, tenant="acme")
    live.work()
    live.deny(70, tenant="globex", tool="python")
    live.work()
    assert dict(Alert.objects.values_list("tenant", "severity")) == {
        "acme": "ticket",
        "globex": "page",
    }
