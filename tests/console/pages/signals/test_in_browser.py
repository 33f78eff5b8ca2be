"""The signal pages in Chromium."""

import re
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect

from fleet.toggles.actions import set_toggle
from fleet.toggles.models import Toggle
from ingest.store.rows import TEXT_FIELDS
from runbooks.folding import fold_events
from sandwatch.events import Redaction
from tests.console.pages.test_browser import MARKUP, faults
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

PAGES = ["/denies", "/egress", "/tools", "/secrets", "/events", "/fleet"]
PAGES += ["/fleet/enrol", f"/sessions?{urlencode({'session': MARKUP})}"]
FINGERPRINT = "0123456789abcdef"


@pytest.fixture
def hostile(db, send):
    """Markup in every field that a sender chooses, and a value too long for any column."""
    set_by_us = ("id", "type", "decision", "sender", "fleet", "source", "similarity")
    found = Redaction(
        kind=MARKUP, field=MARKUP, locator=MARKUP, by="runner", fingerprint=FINGERPRINT
    )
    for text in (MARKUP, "w" * 300):
        fields = {name: text for name in TEXT_FIELDS if name not in set_by_us}
        fields |= {"attributes": {text: text}, "redactions": [found], "bytes_out": 5}
        send(2, decision="deny", seq=1, **fields)
        send(2, decision="allow", seq=9, **fields)
        for result in ("pass", "fail", "inconclusive"):
            told = {"name": f"{text[:70]}{result}", "result": result, "inferred": True}
            send(type="probe", **fields | {"attributes": told, "redactions": []})
        send(seconds=4000, decision="deny", type="egress", **fields)
        send(decision="deny", type="egress", **fields | {"destination": "169.254.169.254"})
    fold_events()
    set_toggle(
        SYSTEM, kind="block_destination", target="169.254.169.254", tenant="a", reason=MARKUP
    )


def test_empty_pages_are_accessible(browser):
    assert [fault for path in PAGES[1:] for fault in faults(browser, path)] == []
    assert browser.errors == []


@pytest.mark.parametrize(("width", "scheme"), [(390, "dark"), (1280, "light")])
def test_full_pages_are_accessible_and_keep_markup_as_text(browser, hostile, person, width, scheme):
    person("viewer", tenants=[MARKUP])
    create_token(SYSTEM, "shipper", "s-1", tenants=[MARKUP])
    browser.set_viewport_size({"width": width, "height": 720})
    browser.emulate_media(color_scheme=scheme)
    retire = f"/fleet/retire?{urlencode({'fleet': 'default', 'name': MARKUP})}"
    others = [retire, f"/secrets/{FINGERPRINT}", "/toggles", "/audit", "/people", "/tokens"]
    found = []
    for path in [*PAGES, *others]:
        found += faults(browser, path)
        assert browser.locator("#planted").count() == 0
    assert (found, browser.errors) == ([], [])


def test_a_domain_is_blocked_by_keyboard(browser, send):
    send(3, type="egress", destination="up.example.org:443", bytes_out=9)
    browser.goto("/egress")
    browser.keyboard.press("?")
    expect(browser.locator("#page-keys")).to_contain_text("Block the domain (selected row)")
    browser.keyboard.press("Escape")
    browser.keyboard.type("jb")
    expect(browser.locator("#preview")).to_contain_text("3 ")
    browser.get_by_label("Reason").fill("Unknown host")
    browser.keyboard.press("Enter")
    expect(browser.get_by_text("Toggle set: Block example.org")).to_be_visible()
    assert Toggle.objects.get().target == "example.org"


def test_the_tail_shows_what_arrives(browser, send):
    browser.goto("/events?tool=shell")
    with browser.expect_navigation():
        browser.keyboard.press("t")
    assert faults(browser, browser.url) == []
    send(seconds=0, tool="search")
    send(seconds=0, tool="shell", excerpt="just in")
    expect(browser.locator(".event > summary")).to_contain_text(["just in"])
    expect(browser.locator(".event")).to_have_count(1)


def test_another_zone_keeps_the_period_and_follows_the_person(browser):
    browser.goto("/denies?from=2026-03-02T10:00:00Z&to=2026-03-02T11:00:00Z&role=analyst")
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.locator("#period summary").click()
    expect(browser.locator("#period form")).to_be_in_viewport(ratio=1)
    browser.get_by_label("Time zone", exact=True).fill("Asia/Tokyo")
    with browser.expect_navigation():
        browser.get_by_role("button", name="Apply").click()
    with browser.expect_navigation():
        browser.keyboard.type("gf")
    expect(browser.locator(".chip")).to_contain_text(["19:00:00 to Mar 2, 20:00:00", "analyst"])
    browser.context.set_offline(True)
    expect(browser.locator("#lost time")).to_have_text(re.compile(r"\d Asia/Tokyo"))


def test_a_download_is_saved_as_a_file(browser, send):
    send(1200)
    browser.goto("/events")
    browser.keyboard.press("u")
    with browser.expect_download() as download:
        browser.get_by_role("link", name="Download as CSV").click()
    assert download.value.suggested_filename.endswith(".csv")
    assert len(download.value.path().read_text().splitlines()) == 1201
