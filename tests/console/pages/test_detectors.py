from datetime import timedelta

from playwright.sync_api import expect

from runbooks.causes.models import Containment
from runbooks.detection.running import run_detectors
from runbooks.folding import fold_events
from runbooks.tuning.models import Rule
from runbooks.tuning.previewing import run_previews
from runbooks.tuning.queries import get_detector
from tests.console.pages.test_browser import MARKUP, faults
from trust.actors import SYSTEM

PAGES = ["/detectors", "/detectors/deny_rate", "/detectors/cross_tenant", "/detectors/rules/new"]


def test_the_pages_say_what_is_not_measured_and_when_detection_stops(signed_in, send, time_machine):
    client = signed_in("viewer")
    send(decision="allow")
    fold_events()
    run_detectors()
    assert "no events with <code>destination</code>" in client.get("/detectors").text
    overview = client.get("/").text
    assert "Not measured in any fleet" in overview
    assert "Detection has stopped" not in overview
    time_machine.move_to(timedelta(minutes=3))
    send(decision="allow")
    overview = client.get("/").text
    assert "Detection has stopped" in overview
    assert "Nothing needs a decision" not in overview


def test_a_refused_threshold_keeps_what_was_typed(signed_in):
    client = signed_in("responder")
    reply = client.post("/detectors/deny_rate", {"min_denials": "many", "save": ""})
    assert reply.status_code == 400
    assert 'value="many"' in reply.text
    client.post("/detectors/deny_rate", {"min_denials": "35", "save": ""})
    assert get_detector(SYSTEM, "deny_rate").limits["min_denials"] == 35


def test_a_second_person_reviews_a_detector_that_was_switched_off(signed_in):
    signed_in("responder").post("/detectors/tool_mix/switch", {"enabled": "no", "reason": "Noisy"})
    approver = signed_in("approver")
    [review] = approver.get("/approvals").context["reviews"]
    assert "Switched off: tool_mix in every fleet. Noisy" in approver.get(review.url).text
    approver.post(f"{review.url}/review", {"note": "Agreed"})
    assert "Ratified" in approver.get(review.url).text


def test_an_admin_opts_a_signal_in_and_out(signed_in):
    admin = signed_in("admin")
    admin.post("/detectors/containment/egress", {"per_hour": "4"})
    assert Containment.objects.get().per_hour == 4
    admin.post("/detectors/containment/egress", {"per_hour": "0"})
    assert not Containment.objects.exists()


def test_a_rule_is_previewed_and_added_on_a_phone(browser, send):
    assert [fault for path in PAGES for fault in faults(browser, path)] == []
    send(5, seconds=7200, tool=MARKUP)
    fold_events()
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    browser.goto(f"/detectors/rules/new?range=1h&tool={MARKUP}")
    browser.get_by_label("Name").fill("odd-tool")
    browser.get_by_role("button", name="Preview").click()
    expect(browser.get_by_text("Replaying")).to_be_visible()
    run_previews()
    expect(browser.get_by_text("Would have fired once")).to_be_visible()
    assert browser.locator("#planted").count() == 0
    browser.get_by_role("button", name="Add the rule").click()
    expect(browser.get_by_text("Added the rule odd-tool")).to_be_visible()
    assert Rule.objects.get().series == {"tool": [MARKUP]}
    for path in [*PAGES, "/detectors/rule.odd-tool"]:
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    browser.get_by_role("button", name="Remove the rule").click()
    expect(browser.get_by_text("No rules yet")).to_be_visible()
    assert browser.errors == []


def test_the_overviews_deny_rate_is_one_feeds(signed_in, send):
    send(90, decision="allow")
    send(10, decision="deny")
    send(50, decision="deny", type="egress", source="squid")
    overview = signed_in("viewer").get("/")
    assert overview.context["history"].totals.deny_rate == 0.1
    assert "the busiest of 2 feeds" in overview.text
