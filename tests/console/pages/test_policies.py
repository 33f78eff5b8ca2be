"""Editing, deploying and rolling back."""

from datetime import timedelta
from secrets import token_hex

import pytest
from django.contrib.sessions.models import Session

from fleet.bundles.models import Version
from fleet.deploys.models import Deploy
from fleet.grants.models import Grant
from fleet.states.issuing import ensure_fleet
from sandwatch.control.parts import PARTS
from tests.support.policy import deployed, prompts, prompts_in, saved, source, state_of, tools_in
from trust.audit.models import AuditEntry


def save(client, text, query="", **form):
    form = {"source": text, "changelog": "Needed", "save": "1", **form}
    return client.post(f"/policies/edit{query}", form)


def test_a_first_bundle_is_drafted_and_only_observed(signed_in, send):
    send(3, decision="allow", tool="search", role="analyst")
    client, approver = signed_in("responder"), signed_in("approver")
    assert "/policies/edit?fleet=default" in client.get("/policies").text
    draft = client.get("/policies/edit?fleet=default").context["source"]
    preview = save(client, draft, "?fleet=default")["HX-Redirect"]
    assert "analyst gains search" in client.get(preview).text
    approver.post(client.post(preview, {"reason": "First"}).url, {"approve": "", "reason": "Fine"})
    assert (tools_in(), state_of().mode) == ({"search"}, "observe")

    send(2, decision="allow", tool="shell", role="analyst")
    page = client.get("/policies/fleets/default")
    assert "What would have been denied" in page.text
    [(row, url)] = page.context["replay"].denied
    assert (row.tool, row.calls, len(client.get(url).context["rows"])) == ("shell", 2, 2)
    client.post("/policies/deploy?fleet=default&mode=enforce", {"reason": "Ready"})
    assert state_of().mode == "enforce"


def test_a_deploy_is_pending_until_its_runners_confirm(signed_in, lease):
    client, deploy = signed_in("viewer"), deployed(saved("search"))
    runner, badge = lease("r-1"), "</svg>Deployed</span>"
    assert badge not in client.get(f"/policies/deploys/{deploy.pk}").text
    runner.confirmed_revision, runner.bundle_parts = deploy.revision, list(PARTS)
    runner.save()
    assert badge in client.get(f"/policies/deploys/{deploy.pk}").text


def test_a_mistake_is_named_by_line_and_nothing_is_saved(signed_in):
    reply = save(signed_in("responder"), "name: default\r\nowner: me\r\negres: []\r\n")
    assert 'data-line="3"' in reply.text
    assert "Did you mean egress?" in reply.text
    assert not Version.objects.exists()


def test_a_secret_in_a_bundle_is_neither_kept_nor_sent_back(signed_in, caplog):
    client, value = signed_in("responder"), token_hex(18)
    reply = save(client, source(prompts={"triage": {"version": "1", "text": f"Use ghp_{value}"}}))
    assert reply.context["problems"]
    kept = [
        reply.text,
        caplog.text,
        *(session.get_decoded() for session in Session.objects.all()),
        *AuditEntry.objects.values(),
    ]
    assert value not in str(kept)
    assert not Version.objects.exists()
    assert "messages" not in client.cookies


def test_an_edit_does_not_overwrite_a_colleagues(signed_in):
    first = saved("search")
    saved("search", "python")
    reply = save(signed_in("responder"), source("shell"), based_on=first.label)
    assert "author has saved default@2 since" in reply.text
    assert Version.objects.count() == 2


def test_checking_shows_the_change_and_saves_nothing(signed_in):
    saved("search")
    reply = signed_in("responder").post("/policies/edit", {"source": source("search", "shell")})
    assert "analyst gains shell" in reply.text
    assert Version.objects.count() == 1


def test_a_deploy_in_between_stops_the_click(signed_in):
    client, first = signed_in("responder"), deployed(saved("search", "python"))
    address = f"/policies/deploy?version={saved('search').label}"
    deployed(saved("search", "python", "shell"))
    reply = client.post(address, {"reason": "Tighter", "seen": first.pk})
    assert (reply.status_code, "shell" in tools_in()) == (409, True)
    assert "analyst loses shell" in reply.text
    assert 'value="Tighter"' in reply.text


def test_going_back_to_observe_waits_for_approval(signed_in):
    client, address = signed_in("responder"), "/policies/deploy?mode=observe"
    deployed(saved("search"))
    assert "Ask for approval" in client.get(address).text
    assert "Sent for approval" in client.post(address, {"reason": "Noisy"}, follow=True).text
    assert state_of().mode == "enforce"


def test_one_click_undoes_the_latest_deploy_in_every_fleet_and_says_what_reopens(signed_in):
    client, wide, narrow = signed_in("responder"), saved("search", "shell"), saved("search")
    ensure_fleet("edge")
    for fleet in ("default", "edge"):
        deployed(wide, fleet)
    latest = deployed(narrow)
    assert "Promote to edge" in client.get("/policies").text
    client.post(f"/policies/deploy?fleet=edge&version={narrow.label}", {"reason": "Promote"})
    page = client.get("/policies").text
    assert f"deploy #{latest.pk} in default, edge" in page
    assert "Reopens: analyst gains shell" in page
    for _ in range(2):
        client.post(f"/policies/deploys/{latest.pk}/undo")
        assert tools_in() == tools_in("edge") == {"search", "shell"}


def test_an_older_widening_is_taken_back_and_later_ones_stay(signed_in):
    client = signed_in("responder")
    deployed(saved("search"))
    older = deployed(saved("search", "shell"))
    deployed(saved("search", "shell", "python"))
    address = f"/policies/deploys/{older.pk}"
    assert "analyst loses shell" in client.get(address).text
    client.post(f"{address}/take-back")
    assert tools_in() == {"search", "python"}
    assert f"{address}/take-back" not in client.get(address).text


def test_only_a_prompt_is_rolled_back(signed_in):
    client = signed_in("responder")
    deployed(saved("search", prompts=prompts(triage="old")))
    deployed(saved("search", "shell", prompts=prompts(triage="new")))
    address = "/policies/deploy?fleet=default&prompt=triage&version=default%401"
    assert f'action="{address}"' in client.get("/policies/fleets/default").text.replace("amp;", "")
    client.post(address)
    assert (prompts_in(), tools_in()) == ({"triage": "old"}, {"search", "shell"})
    assert "Roll back only" not in client.get("/policies/fleets/default").text


def test_undoing_a_rollback_takes_an_approver_or_an_emergency(signed_in):
    client = signed_in("responder")
    deployed(saved("search"))
    client.post(f"/policies/deploys/{deployed(saved('search', 'shell')).pk}/undo")
    undo = f"/policies/deploys/{Deploy.objects.latest('id').pk}/undo"
    page = client.get("/policies").text
    assert "Ask for approval to undo" in page
    assert "Declare an emergency" in page
    client.post(undo, {"reason": "It was needed"})
    assert tools_in() == {"search"}
    client.post(undo, {"reason": "It was needed", "emergency": ""})
    assert tools_in() == {"search", "shell"}
    assert (Grant.objects.get().emergency, Deploy.objects.latest("id").flagged) == (True, True)


def test_a_held_grant_is_offered_in_place_of_another_emergency(signed_in):
    client = signed_in("responder")
    first, second = (f"/policies/deploy?version={saved(tool).label}" for tool in ("a", "b"))
    client.post(first, {"reason": "Outage", "emergency": ""})
    assert "Declare an emergency" not in client.get(second).text
    client.post(second, {"reason": "Outage", "grant": Grant.objects.get().pk})
    assert (tools_in(), Grant.objects.count()) == ({"b"}, 1)


def test_an_emergency_whose_deploy_is_refused_grants_nothing(signed_in):
    client, version = signed_in("responder"), saved("search")
    Version.objects.update(changelog="Not what was signed")
    form = {"reason": "Outage", "emergency": ""}
    assert "signature" in client.post(f"/policies/deploy?version={version}", form).text
    assert not Grant.objects.exists()


def test_a_deny_rate_alert_offers_the_undo_of_a_recent_deploy(signed_in, spike):
    client = signed_in("responder")
    deployed(saved("search", "shell"))
    latest = deployed(saved("search"))
    Deploy.objects.update(applied_at=latest.applied_at - timedelta(minutes=5))
    alert = spike()
    undo = f"/policies/deploys/{latest.pk}/undo?alert={alert.pk}"
    assert undo in client.get(alert.path).text
    after = client.post(undo, {"next": alert.path}, follow=True).text
    assert "Rolled back to default@1" in after
    assert "/undo" not in after
    assert Deploy.objects.latest("id").alert_id == alert.pk


def test_an_alert_suspects_no_deploy_of_long_ago(signed_in, spike):
    client, latest = signed_in("responder"), deployed(saved("search"))
    Deploy.objects.update(applied_at=latest.applied_at - timedelta(days=2))
    assert "/undo" not in client.get(spike().path).text


@pytest.mark.parametrize(
    ("role", "tenants"), [("viewer", None), ("approver", None), ("responder", ["acme"])]
)
def test_others_read_policy_and_cannot_change_it(signed_in, role, tenants):
    client, latest = signed_in(role, "reader", tenants), deployed(saved("search"))
    deploy = f"/policies/deploys/{latest.pk}"
    preview = "/policies/deploy?mode=observe"
    for path in ("/policies", "/policies/versions/default@1", deploy, preview):
        reply = client.get(path)
        assert reply.status_code == 200
        assert not any(part in reply.text for part in ("/undo", "/policies/edit", "emergency"))
    for path in ("/policies/edit", preview, f"{deploy}/undo", f"{deploy}/take-back"):
        for form in ({"reason": "Try"}, {"reason": "Try", "emergency": ""}):
            assert client.post(path, form).status_code == 403
    assert (Deploy.objects.count(), Grant.objects.count()) == (1, 0)
