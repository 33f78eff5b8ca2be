"""The responder's flow in Chromium."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from fleet.deploys.models import Deploy
from fleet.toggles.models import Toggle
from runbooks.alerts.actions import add_note, resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.serializers import AlertSerializer
from runbooks.procedures.runbook import VALUES
from sandwatch.client import Client
from tests.console.pages.test_browser import MARKUP, faults, refresh
from tests.support.alerts import raised
from tests.support.policy import RESPONDER, deployed, saved
from trust.actors import SYSTEM
from trust.people.models import User
from trust.tokens.actions import create_token

PHONE = {"width": 390, "height": 720}
PASSPHRASE = "woken at three again"


@pytest.fixture
def bad_deploy(browser, served, spike, tmp_path):
    """A deploy took the shell from a real runner, and the signed-out admin has an alert's link."""
    deployed(saved("search", "shell"))
    latest = deployed(saved("search"))
    Deploy.objects.update(applied_at=latest.applied_at - timedelta(minutes=2))
    admin = User.objects.get(name="admin")
    admin.set_password(PASSPHRASE)
    admin.save()
    browser.goto("about:blank")  # A live page would go to the sign-in by itself.
    browser.context.clear_cookies()
    token = create_token(SYSTEM, "runner", "r-1")[1]
    with Client(served, token, folder=tmp_path / "r-1", listen=False, start_timeout=30) as runner:
        assert not runner.check("shell", role="analyst").allowed
        browser.goto(AlertSerializer(spike()).data["url"])
        expect(browser.locator("input:focus")).to_be_visible()
        press(browser, f"admin\t{PASSPHRASE}\n")
        yield runner


def press(page, keys):
    with page.expect_navigation():
        for key in keys:
            page.keyboard.press({"\t": "Tab"}.get(key, key))


def test_one_tap_on_a_phone_leads_from_the_link_to_a_confirmed_rollback(browser, bad_deploy):
    browser.set_viewport_size(PHONE)
    expect(browser.locator("#cause")).to_contain_text("after default@2 was deployed")
    browser.get_by_role("button", name="Undo deploy").click()
    confirmation = browser.locator("#rollback").get_by_text("1 of 1 runner confirmed")
    expect(confirmation).to_be_in_viewport()
    assert bad_deploy.check("shell", role="analyst").allowed
    assert browser.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert browser.errors == []


def test_the_keyboard_alone_leads_from_the_link_to_a_rollback_and_a_verdict(browser, bad_deploy):
    press(browser, "a")
    press(browser, "U")
    expect(browser.locator("#rollback")).to_contain_text("1 of 1 runner confirmed")
    assert bad_deploy.check("shell", role="analyst").allowed
    press(browser, "j\tToo tight\n")
    press(browser, "r\n")
    alert = Alert.objects.get()
    assert (alert.resolution, alert.steps.get().note) == ("true_incident", "Too tight")
    expect(browser.locator("#timeline")).to_contain_text("The rollback, on 1 of 1 runner")
    assert browser.errors == []


def test_the_queue_is_worked_by_keyboard_alone(browser):
    first, second, third = (raised(title=f"Trouble {number}") for number in range(3))
    browser.goto("/alerts")
    browser.keyboard.type("rxjx")
    refresh(browser)
    browser.keyboard.type("m")
    expect(browser.get_by_role("dialog")).to_contain_text(f"Alerts #{first.pk}, #{second.pk}")
    press(browser, "\n")
    press(browser, "jja")
    press(browser, "jo\t\n")
    browser.keyboard.type("XnSeen before")
    with browser.expect_navigation():
        browser.keyboard.press("Control+Enter")
    press(browser, "jz\n")
    browser.keyboard.type("je")
    browser.keyboard.press("ArrowDown")
    press(browser, "\n")
    press(browser, "Xr\n")
    assert [" ".join(e.kind for e in each.timeline.all()) for each in (first, second, third)] == [
        "opened merged assigned noted acknowledged snoozed resolved",
        "opened resolved",
        "opened acknowledged noted escalated resolved",
    ]
    assert Alert.objects.get(pk=third.pk).escalation == "wider_impact"
    assert browser.errors == []


def test_a_snooze_is_ended_from_the_queue_and_from_the_alert(browser):
    alert = raised()
    for path, keys in (("/alerts", "j"), (alert.path, "")):
        browser.goto(path)
        press(browser, f"{keys}z\n")
        press(browser, f"{keys}w")
        expect(browser.locator(".toasts")).to_contain_text(f"Alert {alert.pk} is awake")
    assert alert.timeline.filter(kind="woke").count() == 2


def test_a_refused_dialog_comes_back_with_its_cause_and_what_was_typed(browser):
    first, second = raised(), raised()
    browser.goto("/alerts")
    browser.keyboard.type("Xe")
    browser.keyboard.press("ArrowDown")
    dialog = browser.get_by_role("dialog")
    dialog.get_by_label("Note").fill("Three tenants")
    resolve(RESPONDER, first.pk, resolution="expected")
    with browser.expect_navigation():
        browser.keyboard.press("Control+Enter")
    expect(dialog).to_contain_text(f"Alert {first.pk} is resolved already")
    expect(dialog.get_by_label("Note")).to_have_value("Three tenants")
    browser.keyboard.press("Escape")
    expect(browser.locator(f"#alert-{second.pk}")).to_be_focused()
    press(browser, "e\n")
    assert second.timeline.last().text == "It reaches further than it seemed: Three tenants"
    expect(dialog).to_be_hidden()
    assert (browser.evaluate("sessionStorage.getItem('draft')"), browser.errors) == (None, [])


def test_a_refused_step_keeps_its_note(browser, settings, tmp_path):
    settings.RUNBOOKS_DIR, runbook = tmp_path, tmp_path / "own.yaml"
    runbook.write_text("title: Own\nsteps: [{title: Look}, {title: Ask}]")
    browser.goto(f"{raised().path}?runbook=own")
    browser.get_by_text("Ask", exact=True).click()
    note = browser.get_by_label("What you found").last
    note.fill("They knew")
    runbook.write_text("title: Changed\nsteps: [{title: Look}, {title: Ask}]")
    press(browser, "\n")
    expect(browser.locator(".toasts")).to_contain_text("The runbook has changed")
    expect(note).to_be_visible()
    expect(note).to_have_value("They knew")


def test_a_session_is_ended_only_at_the_second_key(browser):
    browser.goto(raised(signal="cross_tenant", culprit={"session": "s-1"}).path)
    browser.keyboard.type("D")
    expect(browser.get_by_role("button", name="I understand")).to_be_focused()
    refresh(browser)
    assert not Toggle.objects.exists()
    press(browser, "\n")
    assert Toggle.objects.get().session == "s-1"


def test_empty_response_pages_are_accessible(browser):
    paths = ["/alerts/new", "/alerts/silences", "/runbooks", "/runbooks/sandbox-escape"]
    assert [fault for path in [*paths, raised().path] for fault in faults(browser, path)] == []
    assert browser.errors == []


def test_full_response_pages_fit_a_phone_in_the_dark_and_keep_markup_as_text(browser, send):
    values = dict.fromkeys(set(VALUES) - {"fleet", "domain", "fingerprint"}, MARKUP)
    send(3, seconds=0, **values)
    words = {"title": MARKUP * 9, "support": [MARKUP], "culprit": values, "adds": True}
    alert = raised(signal="cross_tenant", detector="cross_tenant", tenant=MARKUP, **words)
    raised(signal="egress", detector="new_destination", late=True, **words)
    add_note(RESPONDER, alert.pk, note=MARKUP)
    closed = raised(title=MARKUP)
    resolve(RESPONDER, closed.pk, resolution="expected", note=MARKUP)
    browser.set_viewport_size(PHONE)
    browser.emulate_media(color_scheme="dark")
    assert faults(browser, f"/alerts/silences?signal=egress&tenant={MARKUP}") == []
    press(browser, f"{MARKUP}\n")
    for path in (
        "/alerts/silences",
        "/alerts?status=all",
        f"/alerts/new?tool={MARKUP}",
        closed.path,
        f"{closed.path}/report",
        f"{alert.path}?runbook=deny-spike",
    ):
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    browser.evaluate("for (const step of document.querySelectorAll('.step')) step.open = true")
    for key in ("Escape", "o", "n", "z", "m", "e", "r"):
        browser.keyboard.press(key)
        within = "document.querySelector('dialog[open]') ?? '#runbook'"
        assert browser.evaluate(f"axe.run({within})")["violations"] == [], key
        browser.keyboard.press("Escape")
    assert browser.errors == []
