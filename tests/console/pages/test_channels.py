import json
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from playwright.sync_api import expect

from runbooks.notifications.actions import add_channel, try_channel
from runbooks.notifications.delivery import deliver_due
from runbooks.notifications.models import Channel
from runbooks.notifications.routing import Routing, routing_of
from tests.console.pages.test_browser import AXE, MARKUP, faults
from tests.support.receiver import receiving
from tests.support.stand_ins import running_slack
from trust.actors import SYSTEM


@pytest.fixture
def slack(db):
    with running_slack() as slack:
        yield slack


def test_a_webhooks_secret_is_shown_once(signed_in, slack):
    admin, form = signed_in("admin"), {"name": "hook", "url": slack.url, "topics": "alerts"}
    [secret] = re.findall(r"whsec_[^<]+", admin.post("/channels/new/webhook", form).text)
    later = admin.get("/channels").text + admin.get("/channels/hook").text
    assert [text for text in (secret, slack.url) if text in later] == []


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [({"name": "a b"}, "starts with a letter"), ({"topics": []}, "at least one")],
)
def test_a_refused_form_keeps_all_but_the_secret(signed_in, slack, mistake, cause):
    form = {
        "name": "chat",
        "url": slack.url,
        "topics": "alerts",
        "tenants": "acme",
        "signals": "egress",
    }
    reply = signed_in("admin").post("/channels/new/slack", form | mistake)
    assert (reply.status_code, Channel.objects.count()) == (400, 0)
    assert all(text in reply.text for text in (cause, 'value="acme"', 'value="egress" checked'))
    assert slack.url not in reply.text


def test_a_failing_channel_is_a_warning_on_the_overview_until_it_works(signed_in, slack, send):
    add_channel(SYSTEM, "acme-chat", "slack", {"url": slack.url}, Routing(tenants=["acme"]))
    admin, viewer = signed_in("admin"), signed_in("viewer")
    outsider, slack.error = signed_in("viewer", "outsider", ["globex"]), "channel_not_found"
    try_channel(SYSTEM, "acme-chat")
    assert "1 channel is failing" in admin.get("/").text
    send()
    assert 'href="/channels/acme-chat"' in admin.get("/").text
    assert "404: channel_not_found" in admin.get("/channels").text
    assert "is failing" in viewer.get("/").text
    assert "acme-chat" not in viewer.get("/").text
    assert "is failing" not in outsider.get("/").text
    slack.error = ""
    try_channel(SYSTEM, "acme-chat")
    assert "is failing" not in admin.get("/").text


def test_the_list_warns_of_pages_that_reach_nobody_and_takes_no_query_a_channel(signed_in, slack):
    admin, counts = signed_in("admin"), []
    for name, routing in {"some": Routing(signals=["egress"]), "all": Routing()}.items():
        add_channel(SYSTEM, name, "slack", {"url": slack.url}, routing)
        with CaptureQueriesContext(connection) as queries:
            assert ("would reach nobody" in admin.get("/channels").text) == (name == "some")
        counts.append(len(queries))
    assert counts[0] == counts[1]


def test_only_admins_reach_the_pages(signed_in, slack):
    add_channel(SYSTEM, "chat", "slack", {"url": slack.url})
    responder = signed_in("responder")
    replies = [
        *map(responder.get, ["/channels", "/channels/chat", "/channels/new/slack"]),
        *map(responder.post, ["/channels/chat", "/channels/chat/test", "/channels/chat/remove"]),
    ]
    assert ({reply.status_code for reply in replies}, slack.calls) == ({403}, [])


def test_a_channel_is_added_tested_changed_and_removed_in_a_browser(browser, slack):
    browser.goto("/channels")
    browser.get_by_role("button", name="Add a channel").click()
    browser.get_by_role("link", name="Slack").click()
    browser.get_by_label("Name").fill("chat")
    browser.get_by_label("Webhook URL").fill(slack.url)
    browser.get_by_label("Severity").select_option("page")
    browser.get_by_role("button", name="Add channel").click()
    browser.get_by_role("button", name="Edit").click()
    browser.get_by_label("Wait, in minutes").fill("10")
    browser.get_by_label("Weekly reviews").uncheck()
    browser.get_by_role("button", name="Save").click()
    expect(browser.get_by_text("Pages, if unacknowledged for 10 min")).to_be_visible()
    assert routing_of(Channel.objects.get()) == Routing(
        topics=["alerts", "approvals"],
        severities=["page"],
        after_minutes=10,
        tenants=[],
        signals=[],
    )
    browser.get_by_role("link", name="Channels").first.click()
    browser.get_by_role("button", name="Test chat").click()
    expect(browser.get_by_text("The test was delivered to chat")).to_be_visible()
    browser.get_by_role("link", name="chat", exact=True).click()
    slack.error = "action_prohibited"
    browser.get_by_role("button", name="Send a test").click()
    expect(browser.get_by_text("not delivered to chat: 127.0.0.1 answered 403")).to_be_visible()
    browser.get_by_text("Remove", exact=True).click()
    browser.get_by_role("button", name="Remove channel").click()
    expect(browser.get_by_text("Nobody is told of alerts yet")).to_be_visible()
    assert (len(slack.posted), browser.errors) == (1, [])


def test_the_pages_are_accessible_empty_and_full_and_keep_markup_as_text(browser, spike, settings):
    paths = ["/channels", "/channels/new/pagerduty", "/channels/new/email"]
    assert [fault for path in paths for fault in faults(browser, path)] == []
    name = "n" * 128
    with receiving() as receiver:
        settings.HEARTBEAT_URL = receiver.url
        add_channel(SYSTEM, "idle", "slack", {"url": receiver.url}, Routing(tenants=[MARKUP]))
        add_channel(SYSTEM, name, "pagerduty", {"routing_key": "k" * 32, "url": receiver.url})
        receiver.replies.append((400, {}, json.dumps({"errors": [MARKUP]}).encode()))
        spike(MARKUP)
        deliver_due()
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    for path in ["/", "/channels/new/slack", "/channels/idle", "/channels", f"/channels/{name}"]:
        assert faults(browser, path) == []
        assert browser.locator("#planted").count() == 0
    expect(browser.locator("#messages")).to_contain_text(f"answered 400: {MARKUP}")
    browser.get_by_role("button", name="Edit").click()
    assert browser.evaluate("axe.run()")["violations"] == []
    assert browser.errors == []


def test_the_page_with_a_new_secret_is_accessible_on_a_phone(browser):
    browser.set_viewport_size({"width": 390, "height": 720})
    browser.emulate_media(color_scheme="dark")
    browser.goto("/channels/new/webhook")
    browser.locator("[name=name]").fill("n" * 128)
    with receiving() as receiver, browser.expect_navigation():
        browser.locator("[name=url]").fill(receiver.url)
        browser.keyboard.press("Enter")
    expect(browser.locator(".command pre")).to_contain_text("whsec_")
    browser.evaluate(AXE.read_text())
    assert browser.evaluate("axe.run()")["violations"] == []
    assert browser.evaluate("document.documentElement.scrollWidth") == 390
    browser.reload()
    assert "whsec_" not in browser.content()
    assert (Channel.objects.count(), browser.errors) == (1, [])
