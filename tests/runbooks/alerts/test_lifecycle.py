from functools import partial

import pytest

from runbooks.alerts.actions import contain, escalate, resolve
from runbooks.alerts.models import Alert, FindingRecord
from runbooks.alerts.raising import report
from runbooks.detection.running import run_detectors
from tests.support.alerts import finding
from tests.support.threads import at_once
from trust.actors import SYSTEM
from trust.audit.models import AuditEntry
from trust.errors import Conflict


def timeline():
    return [entry.kind for entry in Alert.objects.get().timeline.all()]


def test_a_long_spike_is_one_alert_and_does_not_become_the_usual_rate(minute):
    assert not Alert.objects.exists()
    minute(denied=100, times=30)
    assert [kind for kind in timeline() if kind != "joined"] == ["opened"]
    assert Alert.objects.get().title.startswith("500 of 750 calls denied in 5 minutes, usually 2%")


def test_an_alert_recovers_within_a_minute_and_resolves_after_fifteen(minute):
    minute(denied=100)
    minute()
    assert timeline() == ["opened", "recovered"]
    minute(times=15)
    assert timeline() == ["opened", "recovered", "resolved"]
    minute(denied=100)
    assert Alert.objects.filter(status="open").count() == 1


def test_a_flapping_signal_stays_one_alert(minute):
    minute(denied=100)
    minute(times=8)
    minute(denied=100)
    assert timeline() == ["opened", "recovered", "relapsed"]


def test_silence_is_no_recovery(minute):
    minute(denied=100)
    minute(allowed=0, denied=0, times=30)
    assert timeline() == ["opened"]


def test_resolving_does_not_reopen_for_the_same_events_but_does_for_new_ones(minute):
    minute(denied=100)
    resolve(SYSTEM, Alert.objects.get().pk, resolution="true_incident")
    run_detectors()
    minute()
    assert Alert.objects.count() == 1
    minute(denied=100)
    assert "since the last alert" in Alert.objects.get(status="open").title


def test_a_rate_marked_expected_becomes_the_usual_one(minute):
    minute(denied=50, times=20)
    resolve(SYSTEM, Alert.objects.get().pk, resolution="expected")
    minute(denied=50, times=6)
    assert Alert.objects.count() == 1


def test_refusals_by_the_toggle_count_as_containment(minute, person):
    minute(denied=100)
    toggle, _ = contain(person("responder").actor, Alert.objects.get().pk)
    minute(denied=100, reason="tool_disabled", times=2)
    assert timeline() == ["opened", "acknowledged", "recovered"]
    assert (toggle.target, toggle.fleet, toggle.reason) == (
        "shell",
        "default",
        str(Alert.objects.get()),
    )


def test_a_relapse_on_another_tool_offers_that_tool(minute):
    minute(denied=400)
    minute()
    minute(denied=100, tool="python")
    alert = Alert.objects.get()
    assert timeline() == ["opened", "recovered", "relapsed"]
    assert alert.title.endswith("in the last minute all are python by role analyst")
    minute(times=2)
    assert Alert.objects.get().suggested_toggle["target"] == "python"


@pytest.mark.parametrize(("tool", "alerts"), [("shell", 1), ("browser", 2)])
def test_a_spike_of_another_kind_joins_only_if_it_shares_the_tool(minute, tool, alerts):
    minute(denied=400)
    minute(denied=100, type="egress", tool=tool)
    assert {each.series["type"] for each in FindingRecord.objects.all()} == {"tool_call", "egress"}
    assert Alert.objects.count() == alerts


def test_an_alert_that_recovered_does_not_resolve_while_events_are_missing(minute):
    minute(denied=100)
    minute()
    minute(allowed=0, denied=0, times=20)
    assert timeline() == ["opened", "recovered"]


def test_an_escalated_alert_waits_for_a_person(minute):
    minute(denied=100)
    escalate(SYSTEM, Alert.objects.get().pk, reason="true_incident")
    minute(times=17)
    assert timeline() == ["opened", "escalated", "recovered"]


def test_a_click_on_an_outdated_page_disables_nothing(minute):
    minute(denied=100)
    minute(denied=500, tool="python")
    with pytest.raises(Conflict, match="another target"):
        contain(SYSTEM, Alert.objects.get().pk, target="shell")


@pytest.mark.parametrize("detector", ["", "deny_rate"])
def test_workers_that_find_the_same_spike_at_once_open_one_alert(transactional_db, detector):
    at_once(*[partial(report, finding(key="k", detector=detector))] * 6)
    assert timeline() == ["opened"]


def test_related_findings_that_come_at_once_share_one_alert(transactional_db):
    findings = [finding(detector=f"d-{n}", culprit={"session": "s-1"}) for n in range(6)]
    at_once(*(partial(report, each) for each in findings))
    assert timeline() == ["opened", *["joined"] * 5]


def test_the_api_lets_responders_act_and_audits_it(minute, api):
    minute(denied=100)
    viewer, responder = api("viewer"), api("responder")
    [alert] = viewer.get("/api/v1/alerts?status=open").json()["results"]
    path = f"/api/v1/alerts/{alert['id']}"
    for step in ("acknowledge", "contain", "resolve"):
        body = {"resolution": "expected"} if step == "resolve" else {}
        assert viewer.post(f"{path}/{step}", body, format="json").status_code == 403
    assert [responder.post(f"{path}/contain").status_code for _ in range(2)] == [201, 200]
    password = "tr0ub4dor" + "-and-3"
    outcome = {"resolution": "true_incident", "note": f"DB_PASSWORD={password}"}
    assert responder.post(f"{path}/resolve", outcome, format="json").json()["status"] == "resolved"
    entries = AuditEntry.objects.filter(actor="responder").order_by("id")
    assert [e.action for e in entries] == ["toggle.set", "alert.acknowledged", "alert.resolved"]
    assert password not in viewer.get(path).content.decode() + entries.last().body


def test_a_person_limited_to_a_tenant_sees_only_its_alerts(db, api, django_assert_num_queries):
    for tenant in ("", "acme", "globex"):
        report(finding(key=tenant, tenant=tenant))
    limited = api("responder", tenants=["acme"])
    with django_assert_num_queries(2):
        assert [a["tenant"] for a in limited.get("/api/v1/alerts").json()["results"]] == ["acme"]
    other = Alert.objects.get(tenant="globex").pk
    assert limited.post(f"/api/v1/alerts/{other}/acknowledge").status_code == 404


def about_the_shell(*tenants):
    for number, tenant in enumerate(tenants):
        culprit = {"tool": "shell", **({"tenant": tenant} if tenant else {})}
        report(finding(detector=f"detector-{number}", tenant=tenant, culprit=culprit))
    return [
        [each.tenant for each in alert.findings.all()] for alert in Alert.objects.order_by("id")
    ]


def test_a_finding_of_no_tenant_does_not_join_two_tenants_alerts(db):
    assert about_the_shell("acme", "", "globex") == [["acme", ""], ["globex"]]


@pytest.mark.parametrize("order", [("acme", ""), ("", "acme")])
def test_a_fleet_wide_finding_never_takes_an_alert_from_a_tenants_own_people(api, order):
    limited = api("responder", tenants=["acme"])
    assert about_the_shell(*order) == [[tenant] for tenant in order]
    assert len(limited.get("/api/v1/alerts").json()["results"]) == 1
