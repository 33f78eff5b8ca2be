from datetime import UTC, datetime, timedelta

import pytest
from django.utils import timezone

from console.demo.bundles import IN_FORCE
from console.demo.history import backfill
from console.demo.policy import deploy
from console.demo.staging import set_the_stage
from console.demo.traffic import calls_between
from evidence.reviews.models import Review
from fleet.toggles.actions import set_toggle
from fleet.toggles.queries import list_toggles
from ingest.store.interface import Filter
from runbooks.alerts.models import Alert
from runbooks.detection.coverage import coverage
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.scope import EVERYTHING


def test_the_time_between_two_starts_obeys_the_toggles_that_stood(db, store):
    deploy(IN_FORCE)
    set_toggle(SYSTEM, kind="disable_tool", target="crm_lookup", reason="Drill")
    now = timezone.now()
    backfill(now - timedelta(minutes=15), now, now)
    where = Filter(equals={"tool": ["crm_lookup"], "fleet": ["default"]})
    groups = store.aggregate(EVERYTHING, where, group_by=["reason"])
    assert [group.key for group in groups] == [("tool_disabled",)]


def test_ordinary_work_leaks_three_credentials_and_sends_none_out():
    start, redactor = datetime(2026, 3, 2, tzinfo=UTC), Redactor(b"k" * 32)
    calls = [call for _, call in calls_between(start, start + timedelta(hours=5), start)]
    leaks = [(call, found) for call in calls for found in redactor.redact_text(call.excerpt)[1]]
    assert len({found.fingerprint for _, found in leaks}) == 3
    assert not any(call.effects for call, _ in leaks)


@pytest.mark.slow
def test_the_past_is_in_order_and_a_second_start_clears_the_visitors_responses(
    db, store, time_machine
):
    # Just after a week's end, where its steps lie closest to the present.
    time_machine.move_to(datetime(2026, 3, 2, 0, 20, tzinfo=UTC), tick=False)
    set_the_stage()
    times = list(AuditEntry.objects.order_by("pk").values_list("time", flat=True))
    assert times == sorted(times)
    weeks = Review.objects.filter(kind="weekly").order_by("end")
    assert [bool(week.signed_at) for week in weeks] == [True, False]
    assert Alert.objects.filter(resolution="true_incident").count() == 4
    assert {alert.signal for alert in Alert.objects.filter(resolved_at=None)} <= {"secret_leak"}
    assert [c.detector for c in coverage(SYSTEM) if c.fleet == "default" and not c.measures] == []

    set_toggle(SYSTEM, kind="disable_tool", target="shell", reason="Contained")
    time_machine.shift(timedelta(minutes=5))
    set_the_stage()
    assert not list_toggles(SYSTEM, in_force=True).exists()
    assert weeks.count() == 2
