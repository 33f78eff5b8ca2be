from datetime import timedelta

import time_machine
from django.utils import timezone

from ingest.credentials.actions import set_state
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.leaks import alerting
from runbooks.leaks.alerting import update_alerts
from tests.support.leaks import OUTBOUND, fingerprint
from trust.actors import SYSTEM


def alerts(*fields):
    return list(Alert.objects.order_by("id").values_list(*fields, flat=len(fields) == 1))


def mark(state, *seeds):
    for seed in seeds or [0]:
        set_state(SYSTEM, fingerprint(seed), state)
    update_alerts()


def test_a_credential_has_one_ticket_which_becomes_a_page_when_it_leaves(leak):
    known = leak()
    leak()
    assert alerts("signal", "severity", "tenant", "count") == [("secret_leak", "ticket", "acme", 2)]
    leak(**OUTBOUND)
    alert = Alert.objects.get()
    assert (alert.severity, alert.culprit) == ("page", {"fingerprint": known})
    assert alert.title == (
        "GitHub token (GH_TOKEN) was in traffic that was allowed out to paste.example.net:443"
    )
    assert [entry.kind for entry in alert.timeline.all()] == ["opened", "escalated"]


def test_an_old_event_does_not_page(leak):
    leak(age=timedelta(days=3), **OUTBOUND)
    assert alerts("severity") == ["ticket"]


def test_rotation_resolves_and_a_later_sighting_opens_anew(leak):
    leak(**OUTBOUND)
    mark("rotating")
    assert alerts("status") == ["open"]
    mark("rotated")
    leak(age=timedelta(minutes=1), **OUTBOUND)
    assert alerts("status", "resolution") == [("resolved", "true_incident")]
    leak()
    assert alerts("severity", "title")[1:] == [
        ("ticket", "GitHub token (GH_TOKEN) was seen again after it was rotated")
    ]


def test_a_false_positive_is_quiet_until_it_is_taken_back(leak):
    leak()
    mark("false_positive")
    leak(**OUTBOUND)
    assert alerts("resolution") == ["false_positive"]
    mark("exposed")
    assert alerts("status", "severity")[1:] == [("open", "page")]


def test_an_alert_closed_by_hand_returns_only_if_the_credential_leaves(leak):
    leak()
    resolve(SYSTEM, Alert.objects.get().pk, resolution="expected")
    leak()
    assert alerts("status") == ["resolved"]
    leak(**OUTBOUND)
    assert alerts("status", "severity")[1:] == [("open", "page")]


def test_many_together_share_an_alert_until_the_last_is_dealt_with(leak):
    leak(*range(5))
    leak(5, **OUTBOUND)
    assert alerts("severity", "figures") == [("page", {"credentials": 6, "left": 1})]
    mark("false_positive", *range(4))
    assert alerts("status", "figures") == [("open", {"credentials": 2, "left": 1})]
    mark("rotated", 4, 5)
    assert alerts("resolution") == ["true_incident"]


def test_a_trickle_is_grouped_after_a_few_and_for_a_while(leak):
    for seed in range(8):
        leak(seed)
    with time_machine.travel(timezone.now() + alerting.TOGETHER):
        leak(8)
    assert alerts("count") == [1, 1, 1, 5, 1]


def test_tenants_are_grouped_apart_until_there_are_too_many(leak, monkeypatch):
    monkeypatch.setattr(alerting, "MAX_ALERTS", 2)
    for seed, tenant in enumerate("abcde"):
        leak(seed, tenant=tenant)
    assert alerts("tenant", "count") == [("a", 1), ("b", 1), ("", 3)]


def test_a_credential_seen_in_two_tenants_is_the_whole_installs(leak):
    leak()
    leak(tenant="globex", **OUTBOUND)
    assert alerts("tenant", "severity") == [("", "page")]


def test_a_tenants_group_never_tells_of_another_tenant(leak):
    leak(*range(5))
    leak(tenant="globex", **OUTBOUND)
    assert alerts("tenant", "severity", "count") == [("acme", "ticket", 4), ("", "page", 2)]
