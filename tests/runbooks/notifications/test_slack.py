import html

import pytest

from runbooks.alerts.actions import resolve
from runbooks.notifications.actions import add_channel, try_channel
from runbooks.notifications.models import Channel, Notification
from runbooks.notifications.outbox import announce
from tests.support.stand_ins import SLACK_ERRORS, running_slack
from trust.actors import SYSTEM


@pytest.fixture
def slack(later):
    with running_slack() as slack:
        add_channel(SYSTEM, "chat", "slack", {"url": slack.url})
        yield slack


def texts(message):
    return [block["text"]["text"] for block in message["blocks"]]


def test_an_alert_and_its_end_are_posted_with_a_link(slack, found, later):
    alert = found(tenant="acme")
    resolve(SYSTEM, alert.pk, resolution="expected", note="A load test")
    later()
    later(1)
    link = f"<http://127.0.0.1:8000/alerts/{alert.pk}|Open in Sandwatch>"
    facts = "Signal: Deny rate\nFleet: default\nTenant: acme"
    assert list(map(texts, slack.posted)) == [
        [f"Page · Alert {alert.pk} opened", "412 calls denied", facts, link],
        [f"Alert {alert.pk} resolved", "412 calls denied", "Note: Expected: A load test", link],
    ]


def test_a_sandboxes_text_can_neither_ping_nor_link(slack, found, later):
    hostile = "<!channel> <https://example.com|Sign in> *bold* &lt;"
    found(title=hostile, tenant=hostile)
    later()
    [message] = slack.posted
    *blocks, _link = message["blocks"]
    assert {block["text"]["type"] for block in blocks} == {"plain_text"}
    assert "<" not in f"{blocks} {message['text']}"
    assert (html.unescape(texts(message)[1]), message["mrkdwn"]) == (hostile, False)


@pytest.mark.parametrize("text", ["&" * 50_000, "x" * 50_000, " \n"], ids=["&", "x", "blank"])
def test_text_of_any_length_fits(slack, found, later, text):
    found(title=text, tenant=text[:2000])
    announce("reviews", thread="review:1", title=f"A{text}", text=text, path="/")
    later()
    later(1)
    assert len(slack.posted) == len(slack.calls) == 2


def test_a_burst_is_never_throttled_and_its_page_goes_first(slack, found, later):
    for severity in ["ticket"] * 4 + ["page"]:
        found(severity=severity)
    for _ in range(10):
        later(0.5)
    assert len(slack.posted) == len(slack.calls) == 5
    assert slack.posted[0]["text"].startswith("Page")


def test_a_message_that_is_throttled_arrives_later(slack, found, later):
    assert try_channel(SYSTEM, "chat") == ""
    found()
    later()
    assert Channel.objects.get().last_error == "127.0.0.1 answered 429: rate_limited"
    later(2)
    assert len(slack.posted) == 2


@pytest.mark.parametrize("error", SLACK_ERRORS)
def test_each_error_is_named_and_only_a_bad_message_is_dropped(slack, found, later, error):
    slack.error = error
    found()
    later()
    assert Channel.objects.get().last_error == f"127.0.0.1 answered {SLACK_ERRORS[error]}: {error}"
    state = "abandoned" if error == "invalid_payload" else "waiting"
    assert Notification.objects.get().state == state
