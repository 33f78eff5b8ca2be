"""Assigning, snoozing, escalating, merging, joining and silences."""

from datetime import timedelta
from functools import partial

import pytest
from django.utils import timezone

from fleet.toggles.actions import set_toggle
from ingest.detectors.findings import Span
from runbooks.alerts import actions
from runbooks.alerts.bulk import act_on
from runbooks.alerts.manual import open_alert
from runbooks.alerts.models import Alert
from runbooks.alerts.raising import MAX_FINDINGS, report
from runbooks.alerts.responses import responses_to
from runbooks.alerts.sweeping import sweep_alerts
from runbooks.silences.actions import end_silence, start_silence
from tests.support.alerts import finding, raised
from tests.support.policy import RESPONDER, acting
from tests.support.threads import at_once
from trust.errors import Conflict, Forbidden, Invalid, NotFound

pytestmark = pytest.mark.django_db

HOUR = timedelta(hours=1)
OF_ACME = acting("responder", tenants=["acme"])


def now(alert):
    return Alert.objects.get(pk=alert.pk)


def kinds(alert):
    return [entry.kind for entry in alert.timeline.all()]


def silenced(by=RESPONDER, **terms):
    defaults = {"signal": "deny_rate", "reason": "Load test", "expires_at": timezone.now() + HOUR}
    return start_silence(by, **defaults | terms)


def of_session(session="s-1", **fields):
    defaults = {"detector": "tool_sequence", "culprit": {"session": session}, "adds": True}
    return raised(**defaults | fields)


def test_an_alert_is_assigned_only_to_someone_who_can_respond_to_it(person):
    alert = raised(tenant="acme")
    for user in (person("viewer"), person("responder", "of-globex", ["globex"])):
        with pytest.raises(Invalid, match="cannot respond"):
            actions.assign(RESPONDER, alert.pk, owner=user.name)
    actions.assign(RESPONDER, alert.pk, owner=person("responder", "of-acme", ["acme"]).name)
    assert (now(alert).owner, now(alert).status) == ("of-acme", "open")


def test_a_snooze_ends_once_and_asks_for_attention_again(time_machine):
    alert = raised()
    actions.snooze(RESPONDER, alert.pk, until=timezone.now() + HOUR)
    sweep_alerts()
    assert now(alert).is_quiet
    time_machine.move_to(timezone.now() + HOUR)
    sweep_alerts()
    sweep_alerts()
    assert kinds(alert) == ["opened", "acknowledged", "snoozed", "woke"]
    assert (now(alert).status, now(alert).is_quiet) == ("open", False)


@pytest.mark.parametrize("length", [-HOUR, timedelta(days=8)])
def test_a_snooze_ends_within_a_week(length):
    with pytest.raises(Invalid, match="within 7 days"):
        actions.snooze(RESPONDER, raised().pk, until=timezone.now() + length)


@pytest.mark.parametrize(
    ("severity", "news", "kind"),
    [("ticket", {"key": "k"}, "escalated"), ("page", {"detector": "cross_tenant"}, "relapsed")],
)
def test_a_snoozed_alert_that_gets_worse_wakes(severity, news, kind):
    alert = of_session(key="k", severity=severity)
    actions.snooze(RESPONDER, alert.pk, until=timezone.now() + HOUR)
    assert of_session(key="k", severity=severity).is_quiet
    of_session(**news)
    assert (now(alert).status, now(alert).is_quiet, kinds(alert)[-1]) == ("open", False, kind)


def test_an_escalation_is_a_page_that_no_silence_holds_back():
    silenced()
    alert = raised(severity="ticket")
    actions.acknowledge(RESPONDER, alert.pk)
    actions.escalate(RESPONDER, alert.pk, reason="wider_impact")
    silenced()
    alert = raised(key=alert.key, severity="ticket")
    assert (alert.severity, alert.status, alert.is_quiet) == ("page", "open", False)


def test_later_findings_follow_a_merge():
    page, ticket = raised(title="Worse"), raised(severity="ticket")
    actions.escalate(RESPONDER, page.pk, reason="true_incident")
    actions.acknowledge(RESPONDER, ticket.pk)
    actions.merge(RESPONDER, page.pk, into=ticket.pk)
    kept = raised(key=page.key)
    assert (kept, kept.severity, kept.status) == (ticket, "page", "open")
    assert kept.escalation == "true_incident"
    assert (now(page).resolution, now(page).merged_into) == ("duplicate", ticket)
    with pytest.raises(Conflict, match="resolved already"):
        actions.merge(RESPONDER, ticket.pk, into=page.pk)
    with pytest.raises(Invalid, match="into itself"):
        actions.merge(RESPONDER, ticket.pk, into=ticket.pk)


def test_a_merge_across_tenants_takes_the_alert_from_both():
    acme, globex = raised(tenant="acme"), raised(tenant="globex")
    with pytest.raises(Forbidden):
        actions.merge(acting("responder", tenants=["acme", "globex"]), globex.pk, into=acme.pk)
    actions.merge(RESPONDER, globex.pk, into=acme.pk)
    with pytest.raises(NotFound):
        actions.acknowledge(OF_ACME, acme.pk)


def test_two_people_who_merge_opposite_ways_leave_one_alert(transactional_db):
    def merge(alert, into):
        try:
            return act_on(RESPONDER, "merge", [alert.pk], into=into.pk)
        except Conflict:
            return None

    first, second = raised(), raised()
    outcomes = at_once(partial(merge, first, second), partial(merge, second, first))
    assert outcomes.count(None) == 1
    assert Alert.objects.get(resolved_at=None).findings.filter(open=True).count() == 2


def test_one_refusal_stops_a_whole_bulk_action():
    own, other = raised(tenant="acme"), raised(tenant="globex")
    with pytest.raises(NotFound):
        act_on(OF_ACME, "resolve", [own.pk, other.pk], resolution="expected")
    assert kinds(own) == ["opened"]


def test_findings_join_on_a_session_but_not_across_tenants_or_hours():
    def of(tenant, **fields):
        return of_session(tenant=tenant, culprit={"session": "s-1", "tenant": tenant}, **fields)

    first, earlier = of("acme", severity="ticket"), timezone.now() - HOUR
    assert of("globex") != first
    assert of("acme", span=Span(earlier, earlier)) != first
    joined = of("acme", detector="cross_tenant", title="Worse")
    assert (joined, joined.title, joined.severity) == (first, "Worse", "page")


def test_a_flood_of_findings_is_counted_in_a_bounded_alert():
    for number in range(MAX_FINDINGS + 3):
        report(finding(detector="new_destination", adds=True, culprit={"domain": f"{number}.test"}))
    alert = Alert.objects.get()
    counts = [each.count for each in alert.findings.all()]
    assert (len(counts), sum(counts)) == (MAX_FINDINGS, MAX_FINDINGS + 3)
    actions.snooze(RESPONDER, alert.pk, until=timezone.now() + HOUR)
    assert not raised(detector="new_destination", adds=True).is_quiet


def test_a_domain_stays_a_trait_as_sightings_add_up():
    shared = {"destination": "a.example.org:443", "domain": "example.org"}
    of_session(key="k", culprit=shared)
    alert = of_session(key="k", culprit={"destination": shared["destination"]})
    assert alert.findings.get().traits == shared


def test_a_silence_covers_only_what_it_names_and_ends_on_time(time_machine):
    before = raised(fleet="lab")
    silenced(fleet="lab")
    alerts = [
        before,
        raised(fleet="lab"),
        raised(fleet="web"),
        raised(fleet="lab", signal="egress"),
    ]
    assert [now(alert).silenced for alert in alerts] == [True, True, False, False]
    time_machine.move_to(timezone.now() + HOUR)
    sweep_alerts()
    assert kinds(before) == ["opened", "silenced", "woke"]
    assert not Alert.objects.filter(silenced=True).exists()


def test_a_finding_outside_a_silence_is_not_hidden_in_a_silenced_alert():
    silenced()
    quiet, heard = of_session(), of_session(signal="cross_tenant", detector="cross_tenant")
    assert (quiet.silenced, heard.silenced) == (True, False)
    actions.merge(RESPONDER, heard.pk, into=quiet.pk)
    sweep_alerts()
    assert not now(quiet).silenced


def test_a_limited_person_silences_only_their_tenant():
    with pytest.raises(Forbidden):
        silenced(OF_ACME)
    silenced(OF_ACME, tenant="acme")
    assert [raised(tenant=name).silenced for name in ("acme", "globex", "")] == [True, False, False]
    with pytest.raises(NotFound):
        end_silence(OF_ACME, silenced().pk)


@pytest.mark.parametrize(
    ("terms", "cause"),
    [
        ({"reason": " "}, "Give a reason"),
        ({"expires_at": timezone.now() + timedelta(days=40)}, "within 30 days"),
        ({"signal": "break_glass"}, "The signal is one of"),
        ({"detector": "tool_mix"}, "does not raise deny_rate"),
    ],
)
def test_a_silence_is_refused_with_the_cause(terms, cause):
    with pytest.raises(Invalid, match=cause):
        silenced(**terms)


def test_an_alert_by_hand_is_held_to_its_authors_tenant(store):
    span = Span(timezone.now() - HOUR, timezone.now() + HOUR)
    opened = partial(open_alert, OF_ACME, title="Odd", severity="page", span=span)
    alert = opened(series={})
    assert (alert.tenant, alert.last_seen_at <= timezone.now()) == ("acme", True)
    for series in ({"tenant": "globex"}, {"fleet": "x" * 200}, {"colour": "red"}):
        with pytest.raises(Invalid):
            opened(series=series)


def test_the_api_does_all_that_the_queue_does(api, store):
    client, start = api("responder"), timezone.now() - HOUR
    post = partial(client.post, format="json")
    new = {"title": "Odd", "filter": {"tool": "shell"}, "start": start, "end": start + HOUR}
    first, second = (post("/api/v1/alerts", new).json()["id"] for _ in range(2))
    for name, terms in {
        "assign": {"owner": "responder"},
        "note": {"note": "Looking"},
        "snooze": {"until": start + 2 * HOUR},
        "escalate": {"reason": "needs_expert"},
        "merge": {"into": second},
    }.items():
        assert post(f"/api/v1/alerts/{first}/{name}", terms).status_code == 200
    bulk = {"action": "resolve", "ids": [second], "terms": {"resolution": "expected"}}
    assert post("/api/v1/alerts/bulk", bulk | {"terms": {}}).status_code == 400
    assert post("/api/v1/alerts/bulk", bulk).json()["results"][0]["resolution"] == "expected"
    timeline = client.get(f"/api/v1/alerts/{first}").json()["timeline"]
    assert " ".join(each["kind"] for each in timeline) == (
        "opened assigned noted acknowledged snoozed escalated resolved"
    )
    silence = {"signal": "egress", "reason": "Migration", "expires_at": start + 2 * HOUR}
    number = post("/api/v1/silences", silence).json()["id"]
    assert post(f"/api/v1/silences/{number}/end").json()["in_force"] is False


def test_a_ticket_that_joins_does_not_move_the_start_of_a_page():
    page, earlier = of_session(), timezone.now() - timedelta(minutes=5)
    joined = of_session(severity="ticket", span=Span(earlier, timezone.now()))
    assert (joined, joined.first_seen_at) == (page, page.first_seen_at)


def test_the_api_gives_the_queue_by_urgency(api):
    ticket, page = raised(key="a", severity="ticket"), raised(key="b", fleet="other")
    raised(key="c", fleet="third", severity="ticket")
    queue = api("viewer").get("/api/v1/alerts/queue?limit=2").json()
    assert [alert["id"] for alert in queue["results"]] == [page.pk, ticket.pk]


def test_a_snooze_can_be_ended_early(api):
    alert, client = raised(), api("responder")
    actions.snooze(RESPONDER, alert.pk, until=timezone.now() + HOUR)
    assert api("viewer").post(f"/api/v1/alerts/{alert.pk}/wake").status_code == 403
    for _ in range(2):
        woken = client.post(f"/api/v1/alerts/{alert.pk}/wake").json()
    assert (woken["status"], woken["snoozed_until"]) == ("open", None)
    assert kinds(alert) == ["opened", "acknowledged", "snoozed", "woke"]


def test_whoever_resolves_second_keeps_their_note():
    alert = raised()
    for _ in range(2):
        actions.resolve(RESPONDER, alert.pk, resolution="expected", note="Load test")
    for _ in range(2):
        actions.resolve(RESPONDER, alert.pk, resolution="true_incident", note="A key left")
    assert now(alert).resolution == "expected"
    assert [each.text for each in alert.timeline.all()][1:] == ["Expected: Load test", "A key left"]


def test_a_toggle_follows_its_alert_through_two_merges():
    first, second, third = raised(), raised(), raised()
    terms = {"kind": "disable_tool", "target": "shell", "reason": "Abuse", "alert_id": first.pk}
    toggle, _ = set_toggle(RESPONDER, **terms)
    actions.merge(RESPONDER, first.pk, into=second.pk)
    actions.merge(RESPONDER, second.pk, into=third.pk)
    assert [each for each, _ in responses_to(RESPONDER, now(third)).toggles] == [toggle]


@pytest.mark.parametrize(("year", "status"), [("0001", 400), ("1970", 201), ("9999", 201)])
def test_an_alert_by_hand_is_about_a_time_that_its_page_can_show(api, store, year, status):
    new = {"title": "Odd", "start": f"{year}-01-01T00:00:00Z", "end": f"{year}-01-01T00:01:00Z"}
    client = api("responder")
    assert client.post("/api/v1/alerts", new, format="json").status_code == status
    for alert in Alert.objects.all():
        assert client.get(f"/api/v1/alerts/{alert.pk}").status_code == 200
