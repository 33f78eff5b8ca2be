"""What only a browser shows."""

import re
from pathlib import Path

from playwright.sync_api import expect

from fleet.toggles.models import Toggle

AXE = Path(__file__).parent / "vendor" / "axe-core" / "axe.min.js"
PAGES = ["/", "/alerts", "/denies", "/events", "/fleet", "/toggles", "/audit"]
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
        for violation in page.evaluate("axe.run()")["violations"]
    ]
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        found.append((path, "scrolls sideways"))
    return found


def test_empty_pages_are_accessible(browser, settings):
    settings.DEMO = True
    assert [fault for path in PAGES + SETTINGS for fault in faults(browser, path)] == []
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
