"""Channels on a real install."""

import time

import pytest
from standardwebhooks import Webhook

from tests.support.receiver import receiving
from tests.support.stand_ins import ROUTING_KEY, running_pagerduty
from tests.support.waiting import wait_for


def test_a_retry_outlives_a_restart_and_waits_as_long_as_it_was_asked_to(install):
    arrivals = []

    def answer(body):
        arrivals.append(time.monotonic())
        return (429, {"Retry-After": "15"}, b"") if len(arrivals) == 1 else (200, {}, b"")

    with receiving(answer) as receiver:
        secret = install.run("channel", "add", "on-call", "--webhook", receiver.url)
        install.up()
        span = {"start": "2026-03-02T10:00:00Z", "end": "2026-03-02T11:00:00Z"}
        install.api("POST", "alerts", json={"title": "Drill", **span})
        wait_for(lambda: install.api("GET", "channels/on-call")["state"] == "failing")
        assert install.metric("sandwatch_failing_channels") == 1
        install.stop()
        install.up()
        wait_for(lambda: install.api("GET", "channels/on-call")["state"] == "working", 60)
    (first, _), (second, body) = receiver.calls
    assert Webhook(secret).verify(body, second)["data"]["title"] == "Drill"
    assert first["webhook-id"] == second["webhook-id"]
    assert arrivals[1] - arrivals[0] >= 15


def test_the_command_adds_tests_and_lists_a_channel(install):
    with running_pagerduty() as pagerduty:
        where = ["--pagerduty", ROUTING_KEY, "--option", f"url={pagerduty.url}"]
        assert (
            install.run("channel", "add", "pager", *where, "--severity", "page", "--after", 5) == ""
        )
        assert install.run("channel", "test", "pager") == "Delivered."
        pagerduty.replies.append((500, {}, b""))
        failed = install.attempt("channel", "test", "pager")
    assert (failed.returncode, len(pagerduty.incidents)) == (1, 1)
    assert "127.0.0.1 answered 500" in failed.stderr
    assert "Pages, if unacknowledged for 5 min" in install.run("channel", "list")
    assert "exactly one of --slack" in install.attempt("channel", "add", "nowhere").stderr


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("SMTP_URL", "smtp://relay:hidden@127.0.0.1"),
        ("SMTP_URL", "smtp+tls://relay:hidden/"),
        ("MAIL_FROM", "hidden"),
        ("HEARTBEAT_URL", "hidden"),
    ],
)
def test_a_bad_setting_is_named_but_not_quoted(install, name, value):
    install.env[f"SANDWATCH_{name}"] = value
    message = install.attempt("channel", "list").stderr
    assert f"SANDWATCH_{name}" in message
    assert "hidden" not in message
