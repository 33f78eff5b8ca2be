from datetime import timedelta

import pytest

from fleet.reviews.models import ExceptionRecord
from runbooks.alerts.models import Alert
from runbooks.tuning.previewing import run_previews
from tests.support.policy import deployed, saved
from trust.audit.models import AuditEntry

DENY_RATE = "/api/v1/detectors/deny_rate"
RULE = {"name": "mail", "filter": {"tool": ["send_email"], "not.role": ["support"]}, "count": 3}


@pytest.fixture
def responder(api):
    return api("responder")


def previewed(client, url, body):
    asked = client.post(url, body, format="json")
    assert asked.status_code == 202, asked.json()
    run_previews()
    return client.get(f"/api/v1/previews/{asked.json()['id']}").json()


def test_a_changed_threshold_applies_in_its_fleet_and_is_audited(live, responder):
    deployed(saved("search"), fleet="default")
    change = {"fleet": "default", "limits": {"min_denials": 200}, "reason": "Noisy"}
    assert responder.patch(DENY_RATE, change, format="json").json()["limits"]["min_denials"] == 200
    live.deny(150)
    live.deny(150, fleet="staging")
    live.work()
    assert Alert.objects.get().fleet == "staging"
    entry = AuditEntry.objects.get(action="detector.tuned")
    assert entry.details["changes"] == ["min_denials 20 to 200"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"limits": {"min_denials": 0}}, "`min_denials` is from 5"),
        ({"limits": {"min_denials": "nan"}}, "min_denials"),
        ({"limits": {"speed": 1}}, "The thresholds of deny_rate are"),
        ({"enabled": False}, "Give a reason"),
    ],
)
def test_a_bad_change_is_refused_with_the_cause(live, responder, change, cause):
    reply = responder.patch(DENY_RATE, change, format="json")
    assert (reply.status_code, cause in reply.text) == (400, True)
    assert not AuditEntry.objects.filter(action="detector.tuned").exists()


@pytest.mark.parametrize(("role", "tenants"), [("auditor", None), ("responder", ["acme"])])
def test_who_may_not_tune(live, api, role, tenants):
    client = api(role, tenants=tenants)
    assert client.get("/api/v1/detectors").status_code == 200
    assert client.patch(DENY_RATE, {"limits": {"min_denials": 9}}, format="json").status_code == 403
    assert client.post("/api/v1/rules", RULE, format="json").status_code == 403


def test_a_detector_that_is_off_raises_nothing_and_awaits_review(live, responder):
    responder.patch(DENY_RATE, {"enabled": False, "reason": "Load test"}, format="json")
    live.deny()
    live.work()
    assert not Alert.objects.exists()
    assert ExceptionRecord.objects.get().subject == "deny_rate"
    listed = {each["name"]: each for each in responder.get("/api/v1/detectors").json()["results"]}
    assert listed["deny_rate"]["coverage"][0]["state"] == "off"


def test_a_preview_says_how_often_it_would_have_fired_and_changes_nothing(live, responder):
    for day in range(20):
        live.send(150, minutes_ago=day * 1440 + 3000, decision="allow")
    for day, count in ((3, 100), (6, 100), (9, 300), (18, 300)):
        live.deny(count, minutes_ago=day * 1440)
    live.work()
    preview = previewed(responder, f"{DENY_RATE}/preview", {})
    assert (preview["sentence"], preview["pages"]) == ("Would have fired 3 times in 14 days", 3)
    stricter = previewed(responder, f"{DENY_RATE}/preview", {"limits": {"min_denials": 200}})
    assert stricter["sentence"] == "Would have fired once in 14 days"
    assert not Alert.objects.exists()


def test_the_preview_of_a_blind_detector_is_not_zero(live, responder):
    live.calm(1)
    preview = previewed(responder, "/api/v1/detectors/cross_tenant/preview", {})
    assert preview["sentence"].startswith("Not measured: there were no events with `tenant`")


def test_a_rule_from_a_filter_is_previewed_fires_and_can_be_removed(live, responder):
    live.send(4, minutes_ago=3 * 1440, tool="send_email", role="analyst")
    live.work()
    preview = previewed(responder, "/api/v1/previews", RULE)
    assert preview["sentence"] == "Would have fired once in 3 days"
    assert responder.post("/api/v1/rules", RULE, format="json").status_code == 201
    assert responder.post("/api/v1/rules", RULE, format="json").status_code == 409
    live.send(9, tool="send_email", role="support")
    live.send(2, tool="send_email", role="analyst")
    live.work()
    assert not Alert.objects.exists()
    live.send(1, tool="send_email", role="analyst")
    live.work()
    assert Alert.objects.get().title.startswith("3 events matched the rule mail in 5 minutes")
    assert responder.delete("/api/v1/rules/mail").status_code == 204
    live.clock.shift(timedelta(minutes=10))
    live.send(50, tool="send_email", role="analyst")
    live.work()
    assert Alert.objects.get().count == 3


def test_a_rule_with_a_misspelt_field_is_refused(live, responder):
    reply = responder.post("/api/v1/rules", RULE | {"filter": {"tol": ["x"]}}, format="json")
    assert (reply.status_code, "Unknown parameter" in reply.text) == (400, True)
