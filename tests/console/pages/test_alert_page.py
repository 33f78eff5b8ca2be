"""What the alert page says of findings, causes and runbooks."""

import json
from dataclasses import replace
from datetime import timedelta
from html import unescape

import pytest
from django.utils import timezone

from fleet.deploys.models import Deploy
from fleet.toggles.models import Toggle
from ingest.detectors.findings import Sample, Span
from runbooks.alerts.actions import resolve
from runbooks.procedures.models import StepRecord
from tests.support.alerts import raised
from tests.support.events import stored_event
from tests.support.policy import RESPONDER, deployed, saved


def test_a_deploy_just_before_is_the_cause_and_shows_its_diff(signed_in, spike):
    deployed(saved("search", "shell"))
    latest = deployed(saved("search"))
    Deploy.objects.update(applied_at=latest.applied_at - timedelta(minutes=2))
    page = signed_in("responder").get(spike().path)
    assert "after default@2 was deployed" in page.text
    assert latest.changes[0]["text"] in unescape(page.text)
    assert page.context["plan"].runbook.name == "bad-deploy"
    assert "applied" in [each.kind for each in page.context["timeline"]]


def test_without_a_change_the_page_says_so_and_who_is_affected(signed_in, spike):
    client = signed_in("viewer")
    page = client.get(spike().path)
    assert "No change is implicated" in page.text
    [(tenant, events, url)] = page.context["who"][0].parts
    assert (tenant, events) == ("acme", 120)
    assert client.get(url).context["history"].totals.events == 120


def test_each_finding_has_its_own_chart_baseline_and_samples(signed_in, store):
    event = stored_event(type="egress", destination="paste.example", bytes_out=900, session="s-1")
    twin = stored_event(id=event.id, time=event.time, sender="runner:r-2", decision="deny")
    store.write([event, twin])
    shared = {"culprit": {"session": "s-1"}, "signal": "egress"}
    alert = raised(detector="new_destination", adds=True, title="First", **shared)
    raised(
        detector="egress_bytes",
        series={"not.destination": "", "q": "paste"},
        span=Span(event.time, timezone.now()),
        measure="bytes_out",
        usual=300,
        support=["It was disguised."],
        late=True,
        samples=[Sample.of(event), replace(Sample.of(event), id="expired")],
        **shared,
    )
    client = signed_in("viewer")
    assert all(
        words in client.get(alert.path).text for words in ("2 findings", "disguised", "Late")
    )
    page = client.get(alert.path, {"finding": alert.findings.last().pk})
    chart = json.loads(page.context["chart"].json)
    assert (sum(chart["series"][0]["values"]), chart["usual"]) == (900, chart["step"])
    assert [row.event.sender for row in page.context["samples"]] == [event.sender]
    assert "1 is no longer stored" in page.text


@pytest.mark.parametrize("signal", ["secret_leak", "runner_health"])
def test_a_detectors_alert_shows_events_whatever_its_signal(signed_in, signal):
    assert "Sample events" in signed_in("viewer").get(raised(signal=signal, detector="d").path).text


def test_a_toggle_that_cannot_be_taken_back_needs_confirming(signed_in):
    client = signed_in("responder")
    alert = raised(signal="cross_tenant", culprit={"session": "s-1", "tool": "sql"})
    page = client.get(alert.path).text
    assert all(words in page for words in ("Invalidate session s-1…", "Disable sql everywhere…"))
    form = {"target": "s-1", "next": alert.path}
    assert "Confirm it first" in client.post(f"{alert.path}/contain", form, follow=True).text
    done = client.post(f"{alert.path}/contain", form | {"confirmed": ""}, follow=True).text
    assert (Toggle.objects.get().session, f"{alert.path}/contain" in done) == ("s-1", False)


def test_a_check_opens_its_events_and_the_runbook_begun_stays_open(signed_in, send):
    send(3, seconds=7200, session="s-1")
    send(2, session="s-2")
    client, alert = signed_in("responder"), raised(culprit={"session": "s-1"})
    steps = client.get(alert.path, {"runbook": "exfiltration"}).context["steps"]
    check = next(each for each in steps if each.planned.step.id.startswith("list-what"))
    assert client.get(check.url).context["history"].totals.events == 3
    form = {"runbook": "exfiltration", "step": check.planned.step.id, "outcome": "skipped"}
    page = client.post(f"{alert.path}/steps", form | {"next": alert.path}, follow=True)
    assert "Skipped by responder" in page.text
    assert "This alert names no single domain" in page.text
    assert signed_in("viewer").post(f"{alert.path}/steps", form).status_code == 403
    assert StepRecord.objects.count() == 1


def test_a_resolved_alert_gives_its_report_as_a_file(signed_in):
    client, alert = signed_in("viewer"), raised()
    assert client.get(f"{alert.path}/report").status_code == 409
    resolve(RESPONDER, alert.pk, resolution="true_incident")
    assert f"{alert.path}/report" in client.get(alert.path).text
    assert client.get(f"{alert.path}/report?download").text.startswith(f"# Alert {alert.pk}: ")


def test_a_faulty_runbook_is_told_of_and_hides_no_other(signed_in, settings, tmp_path):
    settings.RUNBOOKS_DIR = tmp_path
    (tmp_path / "half.yaml").write_text("title: Half\nsteps: 3")
    page = signed_in("admin").get("/runbooks").text
    assert all(words in page for words in ("half.yaml:2: steps", "Exfiltration"))
