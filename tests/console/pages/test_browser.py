"""What only a browser shows."""

import re
from pathlib import Path

from playwright.sync_api import expect

from fleet.bundles.models import Version
from fleet.toggles.models import Toggle
from runbooks.alerts.models import Alert
from runbooks.policy_alerts import raise_policy_alerts
from tests.support.policy import deployed, granted, requested, saved

AXE = Path(__file__).parent / "vendor" / "axe-core" / "axe.min.js"
PAGES = ["/", "/alerts", "/denies", "/events", "/fleet", "/toggles", "/audit"]
POLICY = ["/policies", "/policies/edit", "/approvals", "/break-glass"]
SETTINGS = ["/people", "/tokens", "/account"]
MARKUP = '"><img id=planted src=x>'

expect.set_options(timeout=20_000)


def refresh(page):
    page.evaluate(
        """() => new Promise((done) => {
            document.addEventListener("htmx:afterRequest", () => setTimeout(done), { once: true });
            htmx.trigger("#app", "refresh");
        })"""
    )


def faults(page, path):
    page.goto(path)
    page.evaluate(AXE.read_text())
    found = [
        (path, violation["id"], violation["nodes"][0]["html"])
        for violation in page.evaluate(
            "axe.run({resultTypes: ['violations']}).then((r) => r.violations)"
        )
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append((path, "scrolls sideways"))
    return found


def test_empty_pages_are_accessible(browser, settings):
    settings.DEMO = True
    assert [fault for path in PAGES + POLICY + SETTINGS for fault in faults(browser, path)] == []
    assert browser.errors == []


def test_full_pages_fit_a_phone_in_the_dark_and_keep_markup_as_text(browser, spike, lease):
    fields = ("role", "reason", "endpoint", "tenant", "runner", "session", "excerpt", "resource")
    alert = spike(MARKUP, attributes={MARKUP: MARKUP}, **dict.fromkeys(fields, MARKUP))
    lease("r-1")
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    assert faults(browser, alert.path) == []
    button = browser.get_by_role("button", name=f"Disable {MARKUP}")
    expect(button).to_be_in_viewport(ratio=1)
    button.click()
    expect(browser.get_by_text("0 of 1 runner confirmed")).to_be_visible()
    for path in [alert.path, *PAGES]:
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    assert browser.errors == []


def test_policy_pages_fit_a_phone_in_the_dark_and_keep_markup_as_text(browser, send, lease):
    def prompt(version):
        return {"triage": {"version": version, "text": MARKUP * int(version)}}

    lease("r-1")
    deployed(saved("search", owner=MARKUP, prompts=prompt("1")))
    grant = granted("sandbox", user=MARKUP, tools=[MARKUP], reason=MARKUP)
    send(seconds=0, grant=grant.uid, tool=MARKUP, role="analyst", tenant=MARKUP, user=MARKUP)
    alone = requested(saved(MARKUP, owner=MARKUP, prompts=prompt("2")), grant_id=granted().pk)
    waiting = requested(saved("shell", prompts=prompt("3")))
    raise_policy_alerts()
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    for path in [
        "/policies",
        "/policies/fleets/default",
        "/policies/versions/default@2",
        "/policies/edit?from=default@2",
        "/policies/deploy?version=default@3",
        f"/policies/deploys/{alone.pk}",
        f"/policies/deploys/{waiting.pk}",
        "/approvals",
        "/break-glass",
        f"/break-glass/{grant.pk}",
        "/toggles?kind=invalidate_sessions&user=u-1",
        Alert.objects.get(key__endswith=grant.uid).path,
    ]:
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    assert browser.errors == []


def test_the_editor_points_at_a_mistake_and_keeps_the_text_until_it_is_saved(browser):
    browser.goto("/policies/edit")
    editor, text = browser.locator("#source"), "name: web\nowner: me\negres: [example.org]\n"
    editor.fill(text)
    browser.get_by_role("button", name="Line 3").click()
    expect(browser.locator("#gutter .wrong")).to_have_text("3")
    browser.keyboard.type("egress: [example.org]")
    browser.get_by_label("Changelog").fill("First")
    expect(browser.get_by_text("A new bundle")).to_be_visible()
    browser.context.set_offline(True)
    browser.get_by_role("button", name="Save and review").click()
    expect(browser.get_by_text("It cannot be reached")).to_be_visible()
    browser.context.set_offline(False)
    browser.get_by_role("button", name="Save and review").click()
    expect(browser.get_by_text("Saved web@1")).to_be_visible()
    assert Version.objects.get().source == text.replace("egres", "egress")


def test_the_toggle_form_follows_the_kind_and_shows_its_reach(browser, send):
    send(3, tool="shell")
    browser.goto("/toggles")
    browser.get_by_role("button", name="Set a toggle").click()
    browser.get_by_label("Kind").select_option("stop_everything")
    expect(browser.locator("#preview")).to_contain_text("3 calls")
    browser.get_by_label("Reason").fill("Drill")
    browser.get_by_label("I understand").check()
    browser.get_by_role("button", name="Set toggle").click()
    expect(browser.get_by_text("Toggle set: Stop all calls everywhere")).to_be_visible()


def test_an_empty_install_moves_on_by_itself(browser, send):
    browser.locator("pre").first.select_text()
    send(decision="allow")
    expect(browser.get_by_text("Nothing needs a decision")).to_be_visible()
    expect(browser.locator("#chart-bars canvas")).to_be_visible()
    assert browser.errors == []


def test_a_refresh_keeps_typing_scroll_and_selection(browser, send):
    for number in range(10):
        send(decision="deny", role=f"role-{number}", reason=f"reason-{number}")
    browser.goto("/denies")
    browser.keyboard.type("/half a tho")
    browser.evaluate("scrollTo(0, 300)")
    send(decision="allow")
    refresh(browser)
    expect(browser.locator(".stat", has_text="Allowed")).to_contain_text("1")
    assert browser.evaluate("scrollY") == 300
    browser.keyboard.type("ught")
    expect(browser.locator("#search")).to_have_value("half a thought")

    browser.keyboard.press("Escape")
    browser.keyboard.type("jjjk")
    send(5, decision="deny", reason="overtakes")
    refresh(browser)
    expect(browser.locator("tr:focus")).to_contain_text("reason-1")


def test_an_open_event_holds_the_list_still(browser, send):
    send(excerpt="older")
    browser.goto("/events")
    browser.keyboard.type("j\n")
    send(seconds=1, excerpt="newer")
    refresh(browser)
    expect(browser.locator("#live")).to_have_text("Paused")
    expect(browser.locator(".event")).to_have_count(1)
    browser.keyboard.press("Enter")
    browser.keyboard.press("Escape")
    refresh(browser)
    expect(browser.locator(".event")).to_have_count(2)


def test_a_page_says_when_it_has_lost_the_server(browser):
    warning = browser.get_by_text("The server is not answering")
    browser.context.set_offline(True)
    expect(warning).to_be_visible()
    browser.context.set_offline(False)
    expect(warning).to_be_hidden()


def test_an_alert_is_handled_by_keyboard_alone(browser, spike):
    alert = spike()
    browser.keyboard.press("?")
    expect(browser.get_by_role("dialog")).to_contain_text("Keyboard shortcuts")
    browser.keyboard.press("Escape")
    for keys in ("ga", "j\n", "D"):
        with browser.expect_navigation():
            browser.keyboard.type(keys)
    with browser.expect_navigation():
        browser.keyboard.type("r\n")
    alert.refresh_from_db()
    assert (alert.status, Toggle.objects.get().created_by) == ("resolved", "admin")


def test_a_bar_opens_its_events(browser, send):
    send(3, seconds=0, decision="deny")
    send(4, seconds=600, decision="deny")
    browser.goto("/")
    plot = browser.locator("#chart-bars .u-over")
    counts = browser.evaluate("document.getElementById('chart-bars').spec.series[0].values")
    box = plot.bounding_box()
    plot.click(position={"x": box["width"] * (counts.index(4) + 0.5) / 60, "y": box["height"] - 5})
    expect(browser).to_have_url(re.compile("/events.*decision=deny"))
    expect(browser.locator(".event")).to_have_count(4)


def test_a_live_chart_takes_on_a_new_series(browser, send):
    send(decision="allow")
    browser.goto("/")
    expect(browser.locator("#chart-bars canvas")).to_be_visible()
    send(decision="deny", reason="tool_disabled")
    refresh(browser)
    fills = "document.getElementById('chart-bars').plot.series.slice(1).map((each) => each.fill())"
    swatches = "(all) => all.map((swatch) => getComputedStyle(swatch).color.replace(')', ', 1)'))"
    legend = browser.locator(".legend .swatch").evaluate_all(swatches)
    assert len(legend) == 3
    assert browser.evaluate(fills)[::-1] == legend


def test_the_chosen_theme_outlasts_the_page(browser):
    browser.get_by_role("button", name="Dark theme").click()
    browser.goto("/fleet")
    expect(browser.locator("html")).to_have_css("color-scheme", "dark")


def test_the_api_reference_loads_under_the_content_security_policy(browser):
    browser.goto("/api/docs")
    browser.get_by_text("/api/v1/toggles", exact=True).first.click()
    expect(browser.get_by_role("button", name="Try it out")).to_be_visible()
    assert browser.errors == []
