"""From a spike to a refused call, as a responder in a browser."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect

from sandwatch.client import Client
from tests.support.waiting import wait_for


@pytest.mark.every_database
def test_one_click_on_the_alert_stops_the_tool_on_every_runner(page, install):
    install.up()
    link = install.run("user", "create", "on-call", "--role", "responder")
    with ExitStack() as running:
        runners = [
            running.enter_context(
                Client(
                    install.url,
                    install.token("runner", name),
                    folder=install.folder / name,
                    listen=name != "behind-nat",
                    start_timeout=30,
                )
            )
            for name in ("r-1", "r-2", "behind-nat")
        ]
        for runner in runners * 20:
            runner.check("search", tenant="acme", role="analyst")
            runner.check("shell", tenant="acme", role="analyst", host_denial="tool_not_allowed")
        assert all(runner.check("shell", role="engineer").allowed for runner in runners)
        wait_for(lambda: install.all("alerts"), 60)

        page.goto(link)
        page.get_by_role("link", name="calls denied in 5 minutes").first.click()
        page.get_by_role("button", name="Disable shell").click()
        expect(page.get_by_text("3 of 3 runners confirmed")).to_be_visible()
        expect(page.locator(".rollout li[data-state=confirmed]")).to_have_count(3)

        # The toggle is held to the one tenant at fault.
        for tenant, reason in (("acme", "tool_disabled"), ("globex", "")):
            verdicts = [each.check("shell", tenant=tenant, role="engineer") for each in runners]
            assert [verdict.reason for verdict in verdicts] == [reason] * 3
        assert all(runner.check("search").allowed for runner in runners)
    page.goto(f"{install.url}/audit")
    expect(page.get_by_text("on-call set the toggle Disable shell")).to_be_visible()
    assert install.run("audit", "verify").startswith("The audit log is whole")
