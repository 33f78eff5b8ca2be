"""The rules that hold for every detector."""

from dataclasses import replace
from datetime import timedelta

import pytest
from django.utils import timezone

from ingest.detectors.registry import detectors
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.detection.coverage import coverage, stopped_since, unmeasured
from trust.actors import SYSTEM

CROSSING = {"type": "retrieval", "tenant": "acme", "resource_tenant": "globex"}


def state_of(detector, fleet="default"):
    return next(c for c in coverage(SYSTEM) if (c.detector, c.fleet) == (detector, fleet))


def test_a_spike_that_arrives_ten_minutes_late_alerts_once_and_is_marked(live):
    live.calm(15)
    live.deny(minutes_ago=10)
    live.calm(2)
    alert = Alert.objects.get()
    assert (alert.late, alert.count) == (True, 150)
    resolve(SYSTEM, alert.pk, resolution="true_incident")
    live.deny(5, minutes_ago=12)
    live.calm(2)
    assert Alert.objects.count() == 1


def test_a_spike_on_time_is_not_marked_late(live):
    live.calm(5)
    live.deny()
    live.work()
    assert Alert.objects.get().late is False


def test_an_alert_was_never_last_seen_in_the_future(live):
    live.send(60, type="resource_limit")
    live.work()
    assert Alert.objects.get().last_seen_at <= timezone.now()


def test_future_timestamps_do_not_move_the_window(live):
    live.calm(5)
    live.deny(minutes_ago=-600)
    live.work()
    assert not Alert.objects.exclude(signal="runner_health").exists()
    live.deny(60)
    live.work()
    assert Alert.objects.get(signal="deny_rate").count == 60


def test_last_months_file_pages_nobody(live):
    live.calm(1)
    live.deny(minutes_ago=30 * 1440)
    live.send(minutes_ago=30 * 1440, destination="169.254.169.254:80", **CROSSING)
    live.calm(2)
    assert not Alert.objects.exists()


def test_after_downtime_the_missed_windows_are_judged(live):
    live.calm(5)
    live.clock.shift(timedelta(minutes=20))
    live.deny()
    live.clock.shift(timedelta(minutes=40))
    assert stopped_since() is not None
    live.work()
    assert Alert.objects.get(signal="deny_rate").late
    assert stopped_since() is None


@pytest.mark.parametrize(("resolution", "alerts"), [("true_incident", 2), ("expected", 1)])
def test_an_incident_joins_the_baseline_only_if_it_was_expected(live, resolution, alerts):
    live.calm(6)
    live.deny(600)
    live.calm(6)
    resolve(SYSTEM, Alert.objects.get().pk, resolution=resolution)
    live.calm(6)
    live.deny(200)
    live.work()
    assert Alert.objects.count() == alerts


def test_one_allowed_crossing_pages_with_its_event_as_the_sample(live):
    live.send(id="e-1", decision="allow", **CROSSING)
    live.work()
    finding = FindingRecord.objects.get()
    assert (finding.alert.signal, finding.alert.severity) == ("cross_tenant", "page")
    assert [sample["id"] for sample in finding.samples] == ["e-1"]


def test_the_findings_of_one_incident_are_one_alert(live):
    who = {"tenant": "acme", "session": "s-1", "decision": "allow"}
    live.send(sensitivity="restricted", **CROSSING | who)
    live.work()
    live.send(type="egress", destination="169.254.169.254:80", **who)
    live.send(type="egress", destination="10.0.0.8:22", tenant="initech")
    live.work()
    first, other = Alert.objects.order_by("id")
    found = {finding.detector for finding in first.findings.all()}
    assert found == {"cross_tenant", "internal_address", "tool_sequence"}
    assert other.tenant == "initech"


def test_a_detector_is_blind_then_learns_then_watches_in_each_fleet_apart(live):
    live.calm(1)
    live.send(fleet="staging")
    assert state_of("egress_bytes").detail == "no events with `destination` and `bytes_out`"
    assert unmeasured(coverage(SYSTEM), "egress") == "no events with `destination`"
    live.send(destination="example.org:443", bytes_out=10)
    live.work()
    assert state_of("egress_bytes").state == "learning"
    assert state_of("egress_bytes", "staging").state == "blind"
    assert unmeasured(coverage(SYSTEM), "egress") == ""
    live.clock.shift(timedelta(days=2))
    assert state_of("egress_bytes").state == "watching"
    live.clock.shift(timedelta(days=6))
    assert state_of("egress_bytes").state == "blind"


def test_a_detector_that_fails_is_shown_and_stops_no_other(live, monkeypatch):
    broken = replace(detectors()["cross_project"], follow=lambda *_: 1 / 0)
    monkeypatch.setitem(detectors(), "cross_project", broken)
    live.send(**CROSSING)
    live.work()
    assert Alert.objects.get().detector == "cross_tenant"
    assert state_of("cross_project").state == "failing"


def test_a_calm_pass_reads_no_events(live, monkeypatch):
    live.calm(3)
    live.send(500, decision="allow", tool="search", destination="example.org:443")
    pages = []
    monkeypatch.setattr(live.store, "page", lambda *args, **_: pages.append(args))
    live.work()
    assert pages == []


def test_the_weeks_between_an_old_file_and_the_first_live_event_are_not_taken_for_calm(live):
    request = {"type": "egress", "destination": "example.org:443"}
    live.send(400, minutes_ago=20 * 1440, **request)
    live.work()
    live.send(400, **request)
    live.work()
    assert not Alert.objects.exists()
