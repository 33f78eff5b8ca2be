# ruff: noqa: F811
import re
from datetime import UTC, datetime
from html import unescape

from playwright.sync_api import expect

from ingest.credentials.models import Credential
from ingest.store.interface import StoreUnavailable
from runbooks.alerts.models import Alert
from sandwatch.events import Redaction
from tests.console.pages.test_browser import MARKUP, faults
from tests.support.leaks import OUTBOUND, fingerprint, leak, token  # noqa: F401


def test_each_outcomes_number_leads_to_its_events(signed_in, leak, send):
    leak(0, 1, 2)
    leak(3, 4, source="otlp")
    send(4, redactions=[Redaction(kind="card_number")])
    send(1, redactions=[Redaction(kind="redaction_failed")])
    send(9)
    viewer = signed_in("viewer")
    pattern = r'class="stat" href="(.*?)"><span[^>]*>(.*?)</span><strong>(\d+)'
    stats = re.findall(pattern, viewer.get("/secrets").text)
    assert {label: int(count) for _, label, count in stats} == {
        "Redacted on the runner": 4,
        "Redacted by the server": 2,
        "Missed by the runner": 3,
        "Failed closed": 1,
    }
    for url, _, count in stats:
        assert len(viewer.get(unescape(url)).context["rows"]) == int(count)


def test_a_credentials_count_leads_to_its_events_whatever_their_time(signed_in, leak):
    known = leak(0, 0, 1)
    leak(time=datetime(1970, 1, 1, tzinfo=UTC))
    viewer = signed_in("viewer")
    shown = viewer.get(f"/secrets/{known}").context["shown"]
    assert len(viewer.get(shown.events.url).context["rows"]) == shown.entry.events == 3


def test_the_register_takes_no_more_queries_as_it_grows(
    signed_in, leak, django_assert_max_num_queries
):
    leak(*range(40))
    viewer = signed_in("viewer")
    with django_assert_max_num_queries(12):
        assert len(viewer.get("/secrets").context["credentials"]) == 40


def test_a_limited_person_sees_nothing_of_other_tenants(signed_in, leak):
    leak(0, 1, tenant="globex", variable="GLOBEX_TOKEN", **OUTBOUND)
    known = leak()
    viewer = signed_in("viewer", tenants=["acme"])
    for path in ("/secrets", f"/secrets/{known}"):
        text = viewer.get(path).text
        assert "GH_TOKEN" in text
        assert not re.search("globex|paste.example|/alerts/", text, re.IGNORECASE)
    assert viewer.get(f"/secrets/{fingerprint(1)}").status_code == 404


def test_a_pasted_value_is_answered_and_never_shown(signed_in, leak):
    known, responder = leak(), signed_in("responder")
    for value, answer, path in [
        (token(), "That value was seen", f"/secrets/{known}"),
        (token(1), "never met that value", "/secrets"),
        (f"{token()} {token(1)}", "Paste one at a time", "/secrets"),
    ]:
        reply = responder.post("/secrets/look-up", {"value": value}, follow=True)
        assert (answer in reply.text, reply.redirect_chain) == (True, [(path, 302)])
        assert "ghp_" not in reply.text
    assert responder.get("/secrets/look-up").status_code == 405
    assert "looked up a value" in responder.get("/audit").text


def test_a_credential_is_named_in_advance(signed_in):
    admin = signed_in("admin")
    admin.post("/secrets/name", {"name": "Release bot", "value": token()})
    assert "Release bot" in admin.get("/secrets?state=unseen").text
    assert "named in advance" in admin.get(f"/secrets/{fingerprint()}").text


def test_a_group_alert_puts_what_left_first(signed_in, leak):
    leak(*range(60))
    escaped = leak(**OUTBOUND)
    page = signed_in("viewer").get(Alert.objects.get().path)
    assert [s.entry.credential.fingerprint for s in page.context["escaped"]] == [escaped]
    assert (page.context["total"], "Older" in page.text) == (60, True)


def test_the_alert_still_offers_rotation_without_events(signed_in, leak, store, monkeypatch):
    def fail(*arguments, **options):
        raise StoreUnavailable("Away.")

    leak()
    monkeypatch.setattr(store, "page", fail)
    assert "Mark as rotated" in signed_in("responder").get(Alert.objects.get().path).text


def test_a_responder_follows_a_leak_to_its_rotation_on_a_phone(browser, leak):
    known = leak(**OUTBOUND | dict.fromkeys(("tenant", "session", "destination"), MARKUP * 4))
    alert = Alert.objects.get()
    browser.set_viewport_size({"width": 390, "height": 720})
    for path in ("/secrets", f"/secrets/{known}", alert.path):
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    expect(browser.get_by_text("Delete the token under Settings")).to_be_visible()
    browser.get_by_role("button", name="Mark as rotated").click()
    expect(browser.get_by_text("True incident").first).to_be_visible()
    assert Credential.objects.get().state_by == "admin"
    assert browser.errors == []
