"""Every kind of toggle through the form, and runners that do not enforce one."""

from datetime import timedelta

import pytest
from django.utils import timezone

from fleet.runners.models import Breach
from fleet.states.models import Fleet
from fleet.toggles.kinds import KINDS, NEEDS_CONFIRMATION
from fleet.toggles.models import Toggle
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import raise_policy_alerts
from tests.support.control import runner_token
from trust.http.webhooks import new_secret

TYPED = {
    "tool": "shell",
    "host": "example.org",
    "fingerprint": "ab" * 8,
    "id": "s-1",
    "names": "engineer, admin",
    "number": "5",
}


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_set_from_its_own_fields(signed_in, settings, lease, kind):
    lease("r-1")
    runner_token("r-1")
    settings.ROTATION_HOOK_URL, settings.ROTATION_HOOK_SECRET = "http://hook.invalid", new_secret()
    client, spec = signed_in("responder"), KINDS[kind]
    form = {each.name: TYPED[each.holds] for each in spec.arguments}
    form |= {"runner": "r-1"} if spec.reaches_runners else {}
    fields = client.get("/toggles/fields", {"kind": kind}).text
    assert all(f'name="{name}"' in fields for name in form)
    assert ('name="confirmed"' in fields) == (kind in NEEDS_CONFIRMATION)
    form |= {"kind": kind, "reason": "Drill"}
    words = client.get("/toggles/preview", form).context["offer"].toggle.description
    if kind in NEEDS_CONFIRMATION:
        assert client.post("/toggles", form).status_code == 400
        form["confirmed"] = "on"
    assert words in client.post("/toggles", form, follow=True).text
    assert Toggle.objects.get().description == words


@pytest.mark.parametrize(
    ("form", "calls"),
    [
        ({"kind": "restrict_tool", "target": "shell", "roles": "engineer"}, 2),
        ({"kind": "block_destination", "target": "example.org"}, 4),
        ({"kind": "cut_egress"}, 5),
    ],
)
def test_a_reach_links_to_the_calls_that_it_counts(signed_in, send, form, calls):
    send(2, tool="shell", role="analyst")
    send(3, tool="shell", role="engineer")
    send(4, type="egress", destination="api.example.org:443")
    send(type="egress", destination="example.net:443")
    client = signed_in("responder")
    offer = client.get("/toggles/preview", form).context["offer"]
    assert offer.reach.calls == len(client.get(offer.calls.url).context["rows"]) == calls


def test_a_toggle_expires_when_it_was_told_to(signed_in, time_machine):
    client = signed_in("responder")
    form = {"kind": "cut_egress", "reason": "Drill", "expiry": "1 hour"}
    assert "; expires" in client.post("/toggles", form, follow=True).text
    time_machine.move_to(timezone.now() + timedelta(minutes=61))
    page = client.get("/toggles")
    assert (page.context["current"], len(page.context["lifted"].rows)) == ([], 1)


def test_a_toggle_set_from_an_alert_takes_its_reason_and_joins_it(signed_in, spike):
    client, alert = signed_in("responder"), spike()
    assert f'value="{alert.title}"' in client.get(f"/toggles?alert={alert.pk}").text
    form = {"kind": "throttle_calls", "target": "shell", "limit": 5, "reason": alert.title}
    page = client.post("/toggles", form | {"alert": alert.pk}, follow=True).text
    assert "Throttle shell to 5 calls a minute" in page
    assert f"{alert.path}/contain" in page


def test_a_runner_that_cannot_enforce_a_kind_is_never_shown_as_confirmed(signed_in, lease):
    client, runner = signed_in("responder"), lease("r-1")
    client.post("/toggles", {"kind": "cut_egress", "reason": "Drill"})
    runner.confirmed_revision = Fleet.objects.get().revision
    runner.save()
    page = client.get("/toggles").text
    assert "0 of 1 runner confirmed" in page
    assert "Cannot enforce this" in page
    assert "cut all egress" in client.get("/fleet").text


def test_a_runner_that_breaks_its_word_is_marked(signed_in, lease):
    client, now = signed_in("responder"), timezone.now() + timedelta(seconds=5)
    lease("r-1")
    client.post("/toggles", {"target": "shell", "reason": "Drill"})
    seen = {"first_at": now, "last_at": now, "calls": 1}
    Breach.objects.create(toggle=Toggle.objects.get(), fleet="default", runner="r-1", **seen)
    assert all("Not enforcing" in client.get(path).text for path in ("/toggles", "/fleet"))


def test_an_alert_names_the_runners_that_cannot_load_their_state(signed_in, lease):
    client, runner = signed_in("responder"), lease("r-1")
    runner.error, runner.reported_at = "no <b>vm</b> here", timezone.now()
    runner.save()
    raise_policy_alerts()
    page = client.get(Alert.objects.get(signal="runner_health").path).text
    assert "It keeps its earlier state: no &lt;b&gt;vm&lt;/b&gt; here" in page
