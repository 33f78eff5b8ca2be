from datetime import timedelta

from django.utils import timezone

from evidence.reviews.sections import tools
from evidence.reviews.values import fully
from fleet.reviews.actions import review_exception
from fleet.reviews.models import ExceptionRecord
from fleet.toggles.actions import lift_toggle, set_toggle
from ingest.detectors.findings import Finding, Span
from runbooks.alerts.actions import acknowledge, escalate, resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.raising import report
from runbooks.detection.running import run_detectors
from runbooks.folding import fold_events
from runbooks.silences.actions import start_silence
from runbooks.tuning.actions import tune_detector
from tests.support.alerts import raised
from tests.support.leaks import OUTBOUND, leaky_event
from tests.support.policy import APPROVER, RESPONDER, deployed, saved
from tests.support.reviews import counted, rows_of
from trust.actors import SYSTEM

MINUTE = timedelta(minutes=1)


def said(review, key):
    return fully(review.figures.metrics[key].now)


def written(review, key):
    return [[fully(cell) for cell in row] for row in rows_of(review, key)]


def decisions(review):
    return " ".join(each.text for each in review.figures.decisions)


def alerted(detector, signal, name):
    now = timezone.now()
    terms = {"key": f"{detector}:{name}", "title": name, "fleet": "default", "tenant": name}
    report(
        Finding(
            detector=detector, signal=signal, severity="page", span=Span(now, now), count=1, **terms
        )
    )
    return Alert.objects.latest("id").pk


def test_with_no_events_only_the_consoles_own_records_are_counted(send):
    metrics = counted().figures.metrics.values()
    measured = {each.key for each in metrics if each.now.value is not None}
    assert measured == {"toggles", "silences", "exceptions", "unproven_controls"}
    assert all(each.now.wanting for each in metrics if each.key not in measured)


def test_a_blind_or_disabled_detector_is_not_measured_and_a_watching_one_finds_zero(send):
    send(5, decision="allow", tool="search")
    fold_events()
    run_detectors()
    tune_detector(SYSTEM, "tool_mix", enabled=False, reason="Noisy")
    review = counted()
    blind = {label: why for label, why, _ in rows_of(review, "blind")}
    assert blind["Another tenant's resource"] == "no events with tenant and resource_tenant"
    assert "it is off" in blind.values()
    assert said(review, "egress_anomalies") == "not measured (no events with a destination)"
    assert (said(review, "alerts"), said(review, "deny_rate")) == ("0", "0% (0 of 5)")


def test_it_opens_with_what_moved_and_what_went_blind(send):
    send(99, hours=30, decision="allow", tool="search", destination="example.org", bytes_out=10)
    send(1, hours=30, decision="deny", tool="search")
    send(80, decision="allow", tool="search")
    send(20, decision="deny", tool="shell")
    review = counted()
    changes = [each.text for each in review.figures.changes]
    assert "Deny rate rose from 1.0% (1 of 100) to 20.0% (20 of 100)." in changes
    assert "Called now and not before: 1 tool (shell)." in changes
    assert not any("Tool calls" in text for text in changes)
    assert "Data sent is now not measured" in decisions(review)


def test_a_rate_over_a_few_events_is_no_news(send):
    send(3, hours=30, decision="allow")
    send(180, decision="allow")
    send(20, decision="deny")
    assert not any("Deny rate" in each.text for each in counted().figures.changes)


def test_response_times_and_precision(send, time_machine):
    resolutions = ["true_incident", "false_positive", "expected", "duplicate"]
    ids = [alerted("egress_bytes", "egress", name) for name in resolutions]
    alerted("cross_tenant", "cross_tenant", "ignored")
    time_machine.shift(2 * MINUTE)
    acknowledge(RESPONDER, ids[0])
    time_machine.shift(3 * MINUTE)
    set_toggle(RESPONDER, kind="disable_tool", target="shell", reason="Stop", alert_id=ids[0])
    for alert, resolution in zip(ids, resolutions, strict=True):
        time_machine.shift(10 * MINUTE)
        resolve(RESPONDER, alert, resolution=resolution)
    review = counted()
    assert ["true_incident", "Page", "2 min", "5 min", "15 min", "True incident"] in written(
        review, "alerts"
    )
    assert said(review, "time_to_contain") == "5 min (1 of 5)"
    assert said(review, "time_to_resolve") == "30 min (4 of 5)"
    assert [row[1:3] for row in written(review, "precision")] == [
        ["4", "33.3% (1 of 3)"],
        ["1", "not measured (no alert was judged)"],
    ]
    assert said(review, "egress_anomalies") == "4"
    assert "1 alert is unresolved" in decisions(review)
    assert "needs tuning" in decisions(review)


def test_what_stood_at_the_periods_end_is_listed_whatever_came_later(send, time_machine):
    kept, lifted = (
        set_toggle(RESPONDER, kind="disable_tool", target=tool, reason="Stop")[0]
        for tool in ("shell", "python")
    )
    lift_toggle(RESPONDER, lifted.pk, reason="Calm")
    start_silence(RESPONDER, signal="egress", reason="Move", expires_at=timezone.now() + 5 * MINUTE)
    end = timezone.now() + MINUTE
    time_machine.shift(10 * MINUTE)
    review_exception(APPROVER, ExceptionRecord.objects.get().pk, note="Checked")
    lift_toggle(RESPONDER, kept.pk, reason="Calm")
    time_machine.shift(MINUTE)
    then, now = counted(end=end), counted()
    assert [row[0] for row in rows_of(then, "toggles")] == [str(kept)]
    assert [said(then, key) for key in ("toggles", "silences", "exceptions")] == ["1", "1", "1"]
    assert "python" in rows_of(then, "exceptions")[0][0]
    assert [said(now, key) for key in ("toggles", "silences", "exceptions")] == ["0", "0", "1"]


def test_credentials_that_left_come_first_and_new_domains_are_marked(send, store):
    send(hours=100, destination="old.example.org")
    send(9, destination="api.example.org")
    store.write([leaky_event(1, age=2 * MINUTE), leaky_event(2, age=MINUTE, **OUTBOUND)])
    fold_events()
    review = counted()
    assert [row[-1] for row in rows_of(review, "credentials")] == ["Yes", "No"]
    assert [row[:2] for row in rows_of(review, "domains")] == [
        ["example.net", "For the first time"],
        ["example.org", ""],
    ]


def test_a_probe_result_that_cannot_be_read_is_no_pass(send):
    for hours, result in enumerate(["fail", "pass", "PASS", ["pass"], None], 1):
        send(hours=hours, type="probe", attributes={"name": "host_path", "result": result})
    review = counted()
    assert written(review, "probes") == [
        ["host_path", "1", "1", "3", "fail on r-1, 2026-03-04 11:00 UTC"]
    ]
    assert "1 boundary probe failed" in decisions(review)


def test_unused_grants_are_those_that_no_allowed_call_needed(send, time_machine):
    roles = {"shell": ["analyst", "support"], "python": ["*"], "search": ["*"], "mail": ["support"]}
    listed = {tool: {"roles": names} for tool, names in roles.items()}
    deployed(saved(tools=listed, egress=["*.example.org", "example.net", "example.com"]))
    time_machine.shift(timedelta(days=2))
    assert said(counted(), "unused_grants").startswith("not measured (no tool calls")
    send(tool="shell", role="analyst", decision="allow")
    send(tool="shell", role="support", decision="deny")
    send(tool="search", role="intern", decision="allow")
    send(tool="mail")
    send(tool="python", role="analyst", decision="allow", fleet="staging")
    tools_only = counted()
    assert [row[0] for row in rows_of(tools_only, "unused")] == [
        "Tool python for any role",
        "Tool shell for role support",
    ]
    assert any(
        "destinations were not measured" in c
        for s in tools_only.figures.sections
        for c in s.caveats
    )
    send(type="egress", destination="https://API.example.org/x", decision="allow")
    send(type="egress", destination="example.net", decision="deny")
    assert {row[0] for row in rows_of(counted(), "unused")[2:]} == {
        "Egress to example.com:443",
        "Egress to example.net:443",
    }
    assert said(counted(tenant="acme"), "unused_grants").startswith("not measured")


def test_sequences_say_when_they_are_a_sample(send, monkeypatch):
    monkeypatch.setattr(tools, "MAX_CALLS_READ", 3)
    for hours, tool in enumerate("dcba", 1):
        send(hours=hours, tool=tool, session="s")
    review = counted()
    assert [row[0] for row in rows_of(review, "sequences")] == ["b → c", "c → d"]
    assert any(
        "newest 3 calls" in text for part in review.figures.sections for text in part.caveats
    )


def test_a_tenants_review_holds_nothing_of_another(send, store, time_machine):
    deployed(saved("globex-tool", egress=["globex.example"]))
    for name in ("acme", "globex"):
        fields = dict.fromkeys(("tenant", "tool", "role", "reason", "endpoint", "session"), name)
        send(2, decision="deny", destination=f"{name}.example", fleet=name, **fields)
        send(
            type="probe",
            tenant=name,
            runner=name,
            attributes={"name": "host_path", "result": "fail"},
        )
        store.write([leaky_event(len(name), age=MINUTE, tenant=name, variable=f"{name}_TOKEN")])
        alerted("egress_bytes", "egress", name)
        toggle, _ = set_toggle(
            RESPONDER, kind="disable_tool", target=name, tenant=name, reason=name
        )
        lift_toggle(RESPONDER, toggle.pk, reason=name)
        set_toggle(RESPONDER, kind="disable_tool", target="shell", tenant=name, reason=name)
        start_silence(
            RESPONDER,
            signal="egress",
            tenant=name,
            reason=name,
            expires_at=timezone.now() + 9 * MINUTE,
        )
    fold_events()
    run_detectors()
    time_machine.shift(MINUTE)
    assert "globex" in counted().figures_json
    own = counted(tenant="acme")
    assert "globex" not in own.figures_json
    assert [said(own, key) for key in ("denied", "toggles", "unrotated")] == ["2", "1", "1"]


def test_an_alert_is_listed_with_the_reasons_that_people_gave(db, store, time_machine):
    alert = raised()
    escalate(RESPONDER, alert.pk, reason="not_contained")
    resolve(RESPONDER, alert.pk, resolution="true_incident")
    time_machine.move_to(timezone.now() + MINUTE)
    [row] = rows_of(counted(), "alerts")
    assert row[-1] == "True incident; escalated because containment did not work"


def test_inconclusive_probes_are_not_zero_failures(send):
    send(2, type="probe")
    assert said(counted(), "probes_failed") == "not measured (no probe was conclusive)"
