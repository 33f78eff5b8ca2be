"""The queue, silences, and alerts that are opened by hand."""

import pytest

from console.pages.paging import PAGE_SIZE
from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.silences.models import Silence
from tests.support.alerts import raised


def decide(client, action, *alerts, **form):
    form |= {"id": [alert.pk for alert in alerts], "next": "/alerts"}
    return client.post(f"/alerts/chosen/{action}", form, follow=True)


def listed(client, query=""):
    return client.get(f"/alerts{query}").context["alerts"].rows


def test_pages_come_first_then_the_unanswered_and_the_snoozed_come_last(signed_in):
    client, ticket = signed_in("responder"), raised(severity="ticket")
    snoozed, taken, older, newer = (raised() for _ in range(4))
    decide(client, "snooze", snoozed, length="2 hours")
    decide(client, "acknowledge", taken)
    assert listed(client) == [older, newer, taken, ticket, snoozed]
    assert listed(client, "?owner=responder") == [taken, snoozed]
    assert listed(client, "?severity=ticket") == [ticket]


def test_a_long_queue_goes_on_where_the_page_ended(signed_in):
    client, alerts = signed_in("viewer"), [raised() for _ in range(PAGE_SIZE + 1)]
    cursor = client.get("/alerts").context["alerts"].next_cursor
    assert listed(client) + listed(client, f"?cursor={cursor}") == alerts


@pytest.mark.parametrize(
    ("action", "form", "entry", "sentence"),
    [
        ("acknowledge", {}, "", "acknowledged "),
        ("assign", {"owner": "admin"}, "To admin", " to admin"),
        ("note", {"note": "One\r\ntwo"}, "One\ntwo", "noted on "),
        ("snooze", {"length": "7 days"}, "Until ", " until 2"),
        ("escalate", {"reason": "needs_expert"}, "It needs someone", "escalated "),
        ("resolve", {"resolution": "false_positive"}, "False positive", "resolved "),
    ],
)
def test_each_decision_reaches_every_chosen_alert(signed_in, action, form, entry, sentence):
    client, (first, second, other) = signed_in("admin"), (raised(), raised(), raised())
    assert "2 alerts are" in decide(client, action, first, second, **form).text
    for alert in (first, second):
        assert alert.timeline.last().actor == "admin"
        assert alert.timeline.last().text.startswith(entry)
    assert other.timeline.count() == 1
    assert sentence in client.get("/audit").text
    assert decide(signed_in("viewer"), action, other, **form).status_code == 403


def test_merging_a_selection_keeps_the_alert_that_was_named(signed_in):
    client, alerts = signed_in("responder"), [raised() for _ in range(3)]
    decide(client, "merge", *alerts, into=alerts[1].pk)
    assert listed(client) == [alerts[1]]
    assert f'href="{alerts[1].path}"' in client.get(alerts[0].path).text


@pytest.mark.parametrize(
    ("action", "form", "cause"),
    [
        ("resolve", {}, "The resolution is one of"),
        ("escalate", {"reason": "why not"}, "The reason is one of"),
        ("snooze", {"length": "ever"}, "A snooze lasts one of"),
        ("merge", {}, "Give the number"),
        ("merge", {"into": "99999"}, "There is no alert 99999"),
        ("assign", {"owner": "stranger"}, "no user named stranger"),
        ("note", {"note": " "}, "The note is empty"),
        ("delete", {}, "The action is one of"),
    ],
)
def test_a_refused_decision_says_why_and_changes_nothing(signed_in, action, form, cause):
    assert cause in decide(signed_in("responder"), action, raised(), **form).text
    assert TimelineEntry.objects.count() == 1


def test_whoever_resolves_second_is_told_the_verdict_that_stands(signed_in):
    client, alert = signed_in("responder"), raised()
    decide(client, "resolve", alert, resolution="true_incident")
    assert "resolved: true incident" in decide(client, "resolve", alert, resolution="expected").text


def test_a_limited_person_is_offered_only_owners_who_share_a_tenant(signed_in, person):
    person("responder", "of-globex", ["globex"])
    person("responder", "of-all")
    person("viewer")
    reply = signed_in("responder", "of-acme", ["acme"]).get("/alerts")
    assert reply.context["responders"] == ["of-acme", "of-all"]


def test_an_alert_is_opened_from_the_events_that_an_address_selects(signed_in, send):
    send(3, tool="shell", role="analyst", excerpt="curl it")
    send(2, tool="shell", role="engineer", excerpt="curl it")
    send(4, tool="shell", role="analyst")
    client, path = signed_in("responder"), "/alerts/new?tool=shell&not.role=engineer&q=curl"
    assert "3 events" in client.get(path).text
    refused = client.post(path, {"title": "Odd downloads", "severity": "loud"})
    assert (refused.status_code, 'value="Odd downloads"' in refused.text) == (400, True)
    page = client.post(path, {"title": "Odd downloads", "severity": "page"}, follow=True)
    alert = Alert.objects.get()
    assert (alert.count, alert.signal, alert.timeline.get().actor) == (3, "manual", "responder")
    assert page.text.count('class="event"') == 3
    assert signed_in("viewer").get(path).status_code == 403


def test_a_silence_needs_a_reason_and_an_expiry_and_can_be_ended(signed_in):
    client, alert = signed_in("responder"), raised(fleet="default")
    form = {"signal": "deny_rate", "fleet": "default", "length": "1 hour", "reason": "Load test"}
    for missing, cause in (("reason", "Give a reason"), ("length", "A silence lasts one of")):
        refused = client.post("/alerts/silences", form | {missing: ""}).text
        assert cause in refused
        assert 'value="default"' in refused
    assert "Deny rate in fleet default" in client.post("/alerts/silences", form, follow=True).text
    assert "Silenced" in client.get(alert.path).text
    client.post(f"/alerts/silences/{Silence.objects.get().pk}/end")
    assert "ended by responder" in client.get("/alerts/silences").text
    assert "ended the silence of" in client.get("/audit").text
    assert signed_in("viewer").post("/alerts/silences", form).status_code == 403
