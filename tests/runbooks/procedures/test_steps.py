"""Runbooks on an alert, and its report."""

from functools import partial

import pytest
from markdown_it import MarkdownIt

from fleet.toggles.models import Toggle
from ingest.detectors.registry import detectors
from runbooks.alerts.actions import contain, resolve
from runbooks.alerts.models import Alert
from runbooks.procedures.actions import record_step
from runbooks.procedures.models import StepRecord
from runbooks.procedures.plans import plan_for, runbooks_for
from runbooks.procedures.queries import list_runbooks
from runbooks.procedures.report import draft_report
from runbooks.procedures.runbook import VALUES
from tests.support.alerts import raised
from tests.support.policy import RESPONDER, acting
from trust.audit.models import AuditEntry
from trust.errors import Conflict, Forbidden, Invalid, NotFound

pytestmark = pytest.mark.django_db

OWN = "title: Ours\nsignals: deny_rate\nsteps:\n  - title: Call us\n"
step = partial(record_step, RESPONDER, runbook="exfiltration")


def names(alert):
    return [runbook.name for runbook in runbooks_for(RESPONDER, alert)]


def test_each_detector_leads_to_a_runbook_and_the_most_particular_comes_first():
    first = {
        name: names(raised(signal=each.signal, detector=name))[0]
        for name, each in detectors().items()
    }
    assert first["internal_address"] == "sandbox-escape"
    assert first["new_destination"] == "exfiltration"
    assert first["deny_rate"] == "deny-spike"


@pytest.mark.parametrize(
    ("signal", "order"),
    [("deny_rate", ["bad-deploy", "deny-spike"]), ("egress", ["exfiltration", "bad-deploy"])],
)
def test_an_implicated_deploy_brings_its_runbook(signal, order):
    alert = raised(signal=signal)
    alert.findings.update(cause={"kind": "deploy"})
    assert names(alert) == order


def test_every_shipped_step_works_on_an_alert_that_has_the_values(store):
    alert = raised(culprit=dict.fromkeys(VALUES, "a.example") | {"fingerprint": "0" * 16})
    alert.findings.update(fleet="default")
    plans = [plan_for(RESPONDER, alert, runbook.name) for runbook in list_runbooks(RESPONDER)]
    assert [each.obstacle for plan in plans for each in plan.steps if each.obstacle] == []


def test_an_action_sets_its_toggle_for_the_alerts_fleet_and_tenant():
    alert = raised(fleet="default", culprit={"domain": "paste.example", "tenant": "acme"})
    records = [step(alert.pk, step="block-the-destination", outcome="run") for _ in range(2)]
    toggle = Toggle.objects.get(alert_id=alert.pk)
    assert str(toggle) == "Block paste.example for tenant acme in fleet default"
    assert records == [StepRecord.objects.get(toggle_id=toggle.pk, actor="responder")] * 2
    assert AuditEntry.objects.get(action="alert.step_done").details["version"] == records[0].version
    assert Alert.objects.get().owner == "responder"


@pytest.mark.parametrize(
    ("terms", "refusal", "cause"),
    [
        ({"step": "if-it-moves-on-cut-the-tenant-s-egress"}, Conflict, "names no single tenant"),
        ({"step": "end-the-session"}, Invalid, "Confirm it first"),
        ({"effect": "Block other.example everywhere"}, Conflict, "another target"),
        ({"version": "0" * 12}, Conflict, "has changed"),
        ({"step": "tell-the-data-s-owner"}, Conflict, "sets no toggle"),
        ({"step": "panic"}, NotFound, "has no step"),
        ({"runbook": "other"}, NotFound, "no runbook named"),
    ],
)
def test_a_refused_action_sets_and_records_nothing(terms, refusal, cause):
    alert = raised(culprit={"domain": "paste.example", "session": "s-1"})
    with pytest.raises(refusal, match=cause):
        step(alert.pk, **{"step": "block-the-destination", "outcome": "run"} | terms)
    assert (Toggle.objects.count(), StepRecord.objects.count()) == (0, 0)


def test_steps_and_reports_are_held_to_rights_and_tenants():
    alert, other = raised(tenant="acme"), acting("responder", tenants=["globex"])
    for actor, refusal in ((acting("viewer"), Forbidden), (other, NotFound)):
        with pytest.raises(refusal):
            record_step(actor, alert.pk, runbook="triage", step="read-the-events")
    with pytest.raises(NotFound):
        draft_report(other, alert.pk)


def test_an_operators_runbook_replaces_ours_and_old_records_keep_their_version(settings, tmp_path):
    settings.RUNBOOKS_DIR, alert = tmp_path, raised()
    (tmp_path / "deny-spike.yaml").write_text(OWN)
    done = step(alert.pk, runbook="deny-spike", step="call-us")
    (tmp_path / "deny-spike.yaml").write_text(OWN + "    text: Twice\n")
    plan = plan_for(RESPONDER, alert, "deny-spike")
    assert plan.steps[0].record.version == done.version != plan.runbook.version
    (tmp_path / "deny-spike.yaml").write_text("steps: [")
    assert plan_for(RESPONDER, alert, "deny-spike").runbook.title == "Spike in denials"


def test_the_api_lists_runbooks_records_steps_and_drafts_the_report(api, settings, tmp_path, store):
    client, alert = api("responder"), raised(culprit={"tool": "shell"})
    settings.RUNBOOKS_DIR = tmp_path / "missing"
    assert "Cannot read this folder" in api("admin").get("/api/v1/runbooks").json()["problems"][0]
    assert str(tmp_path) not in client.get("/api/v1/runbooks").text
    path = f"/api/v1/alerts/{alert.pk}"
    [plan] = client.get(f"{path}/steps").json()["runbooks"]
    assert client.get("/api/v1/runbooks/deny-spike").json()["version"] == plan["version"]
    action = next(each for each in plan["steps"] if each["toggle"])
    assert action["effect"] == "Disable shell everywhere"
    done = {"runbook": plan["name"], "step": action["id"], "outcome": "run", "note": "Probing"}
    assert client.post(f"{path}/steps", done, format="json").json()["toggle_id"]
    assert client.get(f"{path}/steps").json()["records"][0]["note"] == "Probing"
    assert client.get(f"{path}/report").status_code == 409
    resolve(RESPONDER, alert.pk, resolution="true_incident")
    draft = client.get(f"{path}/report", headers={"Accept": "text/markdown"}).text
    assert "- Disable shell everywhere: set by responder; **still in force**" in draft
    assert f"Done: Disable the tool (deny-spike {plan['version']}), by responder" in draft
    assert "- Recovered: not measured" in draft


def test_a_sandboxs_text_stays_text_in_the_report(minute):
    tool = "<b>x</b> [a](https://example.org) | _c_ `d` @all"
    minute(denied=100, tool=tool, session=tool)
    alert = Alert.objects.get()
    contain(RESPONDER, alert.pk)
    resolve(RESPONDER, alert.pk, resolution="true_incident", note="One\n# Two")
    html = MarkdownIt().enable("table").render(draft_report(RESPONDER, alert.pk))
    assert all(part not in html for part in ("<b>", "<code>", "<em>c", 'href="https://example'))
    assert "Sessions: &lt;b&gt;x&lt;/b&gt; [a](https://example.org) | _c_ `d` @all (100)" in html
    assert "@all in fleet default</td>" in html
    assert html.count("<h1>") == 1
