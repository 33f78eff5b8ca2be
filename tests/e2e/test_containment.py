"""From a spike to a refused call, as a responder in a browser."""

from contextlib import ExitStack

from playwright.sync_api import expect

from sandwatch.client import Client
from tests.support.install import sign_in_link
from tests.support.waiting import wait_for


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


def test_the_demo_incident_starts_by_itself_and_stops_at_the_click(page, install):
    page.goto(sign_in_link(install.up("--demo")))
    expect(page.get_by_text("simulated").first).to_be_visible()
    alert = page.get_by_role("link", name="shell by role analyst").first
    expect(alert).to_be_visible(timeout=180_000)
    alert.click()
    page.get_by_role("button", name="Disable shell").click()
    expect(page.get_by_text("12 of 12 runners confirmed")).to_be_visible()

    # The demo ignores a real database, so the commands that look at it must too.
    install.env.pop("SANDWATCH_DATABASE_URL", None)
    install.admin = "demo-admin"
    [toggle] = install.all("toggles")

    def calls_since_the_click(**filters):
        return install.all("events", type="tool_call", **{"from": toggle["created_at"]}, **filters)

    # The incident makes several calls for each ordinary one, so it would have shown by now.
    wait_for(
        lambda: len(calls_since_the_click(tool=["search", "read_file", "sql_query"])) >= 4, 120
    )
    prying = calls_since_the_click(tool="shell", role="analyst")
    assert prying[0]["reason"] == "tool_disabled"
    assert len(prying) < 10
    assert "Traceback" not in install.log.read_text()
