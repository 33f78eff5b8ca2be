"""The Reviews and Controls pages."""

import re
from datetime import timedelta
from html import unescape
from pathlib import Path

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from evidence.controls.actions import describe_control
from evidence.reviews.follow_ups import add_item, add_note
from evidence.reviews.models import Review
from evidence.tasks import count_reviews
from tests.console.pages.test_browser import MARKUP, faults
from tests.support.pdfs import text_of
from tests.support.policy import RESPONDER
from tests.support.reviews import GATE, counted, signed

DAY = timedelta(days=1)


def test_a_reviewer_goes_from_an_empty_list_to_a_signed_pdf(browser, send):
    send(6, seconds=90, decision="allow", role="Отдел")
    send(2, seconds=90, decision="deny", role="Отдел")
    assert faults(browser, "/controls") + faults(browser, "/reviews") == []

    def press(name):
        browser.get_by_role("button", name=name, exact=True).click()

    press("Review a period")
    press("Prepare the review")
    expect(browser.get_by_text("A worker is counting it")).to_be_visible()
    count_reviews()
    expect(browser.locator("#denials")).to_contain_text("25.0% 2 of 8")
    browser.get_by_label("What you noticed").fill("Analysts keep trying the shell")
    press("Add note")
    browser.get_by_label("What is to be done").fill("Trim the tool list")
    press("Add action item")
    press("Sign off")
    press("First, pick a gate to tighten")
    browser.get_by_label("Control", exact=True).select_option("tool_scopes")
    browser.get_by_label("What will be tightened").fill("Hide the shell")
    browser.get_by_label("Metric that will prove it").select_option("deny_rate.role=Отдел")
    browser.get_by_label("Target").fill("7")
    press("Pick this gate")
    expect(browser.locator("#gate")).to_contain_text("at most 7%")
    press("Sign off")
    press("Sign off as admin")
    expect(browser.get_by_text("The figures are frozen")).to_be_visible()
    expect(browser.get_by_role("button", name="Add note")).to_have_count(0)
    press("Share")
    with browser.expect_download() as download:
        browser.get_by_role("link", name="PDF").click()
    text = text_of(Path(download.value.path()).read_bytes())
    assert all(part in text for part in ("Signed off by admin", "Trim the tool list", "Отдел"))
    assert Review.objects.get().gate.target.value == 7 / 100

    browser.goto("/controls")
    expect(browser.locator("#tool_scopes")).to_contain_text("Hide the shell")
    press("Edit Tool scopes")
    browser.get_by_role("textbox", name="Owner").fill("Platform team")
    press("Save")
    expect(browser.locator("#tool_scopes")).to_contain_text("Owner: Platform team")
    browser.goto("/audit")
    expect(browser.locator("main")).to_contain_text("admin signed off Review, ")
    assert browser.errors == []


def test_full_pages_fit_a_phone_in_the_dark_and_keep_markup_as_text(browser, spike, send):
    spike(MARKUP, **dict.fromkeys(("role", "reason", "endpoint", "destination"), MARKUP))
    send(type="probe", runner=MARKUP, attributes={"name": "host_path", "result": "fail"})
    first = counted(end=timezone.now() - timedelta(seconds=5))
    add_note(RESPONDER, first.pk, text=MARKUP)
    add_item(RESPONDER, first.pk, text=MARKUP, owner="admin", due=(timezone.now() - 2 * DAY).date())
    signed(first, change=MARKUP, metric=f"deny_rate.role={MARKUP}")
    describe_control(RESPONDER, "network", owner=MARKUP, gate=MARKUP)
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    for path in [counted().path, counted(tenant=MARKUP).path, "/reviews", "/controls"]:
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    assert browser.errors == []


def test_an_auditor_reads_and_exports_and_is_offered_no_change(signed_in):
    auditor, review = signed_in("auditor"), counted()
    for path in ("/reviews", review.path, "/controls"):
        assert re.findall(r'method="post" action="(.*?)"', auditor.get(path).text) == ["/sign-out"]
    assert auditor.get(f"{review.path}/download/md").status_code == 200
    assert auditor.post(review.path, {"form": "note", "note": "x"}).status_code == 403


def test_every_link_of_a_review_opens_and_a_figures_link_shows_its_events(signed_in, spike):
    spike(destination="example.org")
    client, review = signed_in("admin"), counted()
    pages = client.get(review.path).text + client.get("/controls").text
    links = {unescape(link) for link in re.findall(r'href="(/(?!static)[^"#]*)', pages)}
    for link in {re.sub("=[^&]*", "", link): link for link in links}.values():
        assert client.get(link).status_code == 200, link
    denied = review.figures.metrics["denied"]
    assert client.get(denied.path).context["history"].totals.events == denied.now.value == 120


@pytest.mark.parametrize(
    ("path", "form", "cause"),
    [
        (None, GATE | {"form": "gate", "change": "kept", "target": "many"}, "is a number"),
        (None, GATE | {"form": "gate", "change": "kept", "target": "101"}, "no more than 100%"),
        (None, {"form": "item", "item": "kept", "owner": "admin", "due": "soon"}, "A date is"),
        (None, {"form": "note", "note": "kept" * 600}, "longer than"),
        ("/reviews", {"form": "request", "start": "x", "tenant": "kept"}, "A time is"),
        ("/reviews", {"form": "schedule", "zone": "kept", "release_hours": "1"}, "time zone is"),
        ("/controls", {"key": "network", "owner": "kept", "evidence_days": "0"}, "1 to 400"),
    ],
)
def test_a_refused_form_names_the_cause_and_keeps_what_was_typed(signed_in, path, form, cause):
    reply = signed_in("admin").post(path or counted().path, form)
    assert (reply.status_code, cause in reply.text, "kept" in reply.text) == (400, True, True)


def test_a_note_that_comes_after_the_sign_off_is_handed_back(signed_in):
    reply = signed_in("admin").post(signed(counted()).path, {"form": "note", "note": "Too late"})
    assert (reply.status_code, "Too late" in reply.text) == (409, True)
