"""The alert, Toggles and the audit log."""

import json

import pytest
from django.db import transaction
from django.utils.html import escape

from fleet.states.models import Fleet
from fleet.toggles.actions import set_toggle
from fleet.toggles.models import Toggle
from ingest.store.interface import StoreUnavailable
from runbooks.alerts.models import Alert
from trust.actors import SYSTEM
from trust.audit.log import record


def click(client, alert, action, **form):
    return client.post(f"{alert.path}/{action}", {"next": alert.path, **form}, follow=True)


def test_the_button_shows_its_reach_then_each_runners_answer(signed_in, spike, lease):
    alert, quick, client = spike(), lease("r-quick"), signed_in("responder")
    lease("r-slow")
    before = client.get(alert.path)
    assert "Disable shell" in before.text
    assert "<strong>120</strong> calls" in before.text
    assert "<strong>2</strong> runners" in before.text

    assert "0 of 2 runners confirmed" in click(client, alert, "contain").text
    quick.confirmed_revision = Fleet.objects.get().revision
    quick.save()
    after = client.get(alert.path)
    assert "1 of 2 runners confirmed" in after.text
    assert after.text.index("r-slow") < after.text.index("r-quick")
    assert f"{alert.path}/contain" not in after.text
    marks = json.loads(after.context["chart"].json)["marks"]
    assert [mark["url"] for mark in marks] == [alert.path, f"/toggles/{Toggle.objects.get().pk}"]

    client.post(f"/toggles/{Toggle.objects.get().pk}/lift")
    lifted = client.get(alert.path).text
    assert "0 of 2 runners confirmed the lift" in lifted
    assert f"{alert.path}/contain" in lifted


def test_a_wider_toggle_set_by_hand_takes_the_buttons_place(signed_in, spike):
    alert = spike()
    set_toggle(SYSTEM, kind="disable_tool", target="shell", reason="Drill")
    page = signed_in("responder").get(alert.path).text
    assert "Disable shell everywhere" in page
    assert f"{alert.path}/contain" not in page


def test_a_second_click_changes_nothing(signed_in, spike):
    alert, client = spike(), signed_in("responder")
    click(client, alert, "contain")
    assert "had set this already" in click(client, alert, "contain").text
    assert Toggle.objects.count() == 1


def test_a_viewer_is_offered_no_button_and_refused_each(signed_in, spike):
    alert, client = spike(), signed_in("viewer")
    toggle, _ = set_toggle(SYSTEM, kind="disable_tool", target="other", reason="Drill")
    pages = "".join(client.get(path).text for path in ("/", "/alerts", alert.path, "/toggles"))
    actions = [f"{alert.path}/{name}" for name in ("contain", "acknowledge", "resolve")]
    for action in (*actions, f"/toggles/{toggle.pk}/lift"):
        assert action not in pages
        assert client.post(action).status_code == 403


def test_the_button_works_while_events_cannot_be_read(signed_in, spike, store, monkeypatch):
    alert, client = spike(), signed_in("responder")

    def away(*arguments, **options):
        raise StoreUnavailable("away")

    monkeypatch.setattr(store, "aggregate", away)
    page = client.get(alert.path).text
    assert "reach is not measured" in page
    assert f"{alert.path}/contain" in page
    assert click(client, alert, "contain").status_code == 200
    assert Toggle.objects.get().target == "shell"


def test_a_tool_that_no_toggle_can_name_gets_no_button(signed_in, spike):
    alert = spike(tool="shell\n", session="")
    reply = signed_in("responder").get(alert.path)
    assert reply.status_code == 200
    assert f"{alert.path}/contain" not in reply.text


def test_acknowledging_and_resolving_reach_the_timeline(signed_in, spike):
    alert, client = spike(), signed_in("responder")
    click(client, alert, "acknowledge")
    reply = click(client, alert, "resolve", resolution="expected", note="Load test")
    assert [each.kind for each in reply.context["timeline"]] == [
        "opened",
        "acknowledged",
        "resolved",
    ]
    assert "Expected: Load test" in reply.text
    assert client.get("/alerts").context["alerts"].rows == []
    assert client.get("/alerts?status=resolved").context["alerts"].rows == [alert]


def test_an_alert_of_other_tenants_is_not_found(signed_in, spike):
    assert signed_in("responder", tenants=["globex"]).get(spike().path).status_code == 404


def test_a_toggle_set_by_hand_is_previewed_and_needs_a_reason(signed_in, send):
    send(3, tool="shell", tenant="acme")
    send(4, tool="shell", tenant="globex")
    client, form = signed_in("responder"), {"target": "shell", "tenant": "acme"}
    assert "<strong>3</strong> calls" in client.get("/toggles/preview", form).text
    refused = client.post("/toggles", form)
    assert "Give a reason" in refused.text
    assert 'value="acme"' in refused.text
    done = client.post("/toggles", form | {"reason": "Drill"}, follow=True)
    assert "Disable shell for tenant acme" in done.text
    assert "No runner has confirmed" in done.text


@pytest.mark.parametrize(
    ("action", "words"),
    [("bundle.rolled_back", "rolled back bundle "), ("token.created", "created token ")],
)
def test_an_unknown_action_or_one_without_its_details_still_reads(signed_in, action, words):
    with transaction.atomic():
        record(SYSTEM, action, "web@7")
    assert f"{words}</span>web@7" in signed_in("auditor").get("/audit").text


@pytest.mark.parametrize("rows", [1, 8])
@pytest.mark.parametrize(
    ("path", "queries"),
    [
        ("/", 30),
        ("/alerts", 6),
        ("/audit", 5),
        ("/denies", 12),
        ("/egress", 14),
        ("/events", 7),
        ("/fleet", 10),
        ("/people", 5),
        ("/toggles", 15),
        ("/tokens", 5),
        ("/tools", 12),
    ],
)
def test_lists_take_the_same_queries_at_any_length(
    signed_in, person, send, lease, django_assert_num_queries, rows, path, queries
):
    client = signed_in("admin")
    for number in range(rows):
        send(decision="deny", runner=f"r-{number}", tool=f"t{number}", destination=f"d{number}.org")
        lease(f"r-{number}")
        person("viewer", f"viewer-{number}")
        seen = dict.fromkeys(["first_seen_at", "last_seen_at"], "2026-03-02T10:15:00Z")
        Alert.objects.create(key=str(number), severity="page", count=1, **seen)
    set_toggle(SYSTEM, kind="disable_tool", target="shell", reason="Drill")
    with django_assert_num_queries(queries):
        assert client.get(path).status_code == 200


def test_a_sample_event_leads_to_its_sessions_trace(signed_in, spike):
    client = signed_in("viewer")
    page = client.get(spike(session="s-7").path)
    sample = page.context["samples"][0]
    assert f'href="{escape(sample.trace_url)}"' in page.text
    assert sample.event in [row.event for row, _ in client.get(sample.trace_url).context["steps"]]
