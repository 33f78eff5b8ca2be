import json

import pytest

from runbooks.notifications.actions import add_channel, try_channel
from runbooks.notifications.models import Channel
from tests.support.receiver import receiving
from trust.actors import SYSTEM
from trust.errors import Invalid


@pytest.fixture
def service(later, settings):
    with receiving() as service:
        settings.APPRISE_URLS = {"team": service.url.replace("http", "json"), "bad": "nothing://"}
        add_channel(SYSTEM, "rest", "apprise", {"service": "TEAM"})
        yield service


def test_an_alert_arrives_with_its_link_and_can_mention_nobody(service, found, later):
    alert = found(title="<!channel> @everyone [sign in](x)")
    later()
    [message] = [json.loads(body) for _, body in service.calls]
    assert (message["title"], message["type"]) == (f"Page · Alert {alert.pk} opened", "failure")
    assert message["message"].startswith(f"http://127.0.0.1:8000/alerts/{alert.pk}")
    assert "everyone" in message["message"]
    assert [sign for sign in ("<!", "@everyone", "](") if sign in message["message"]] == []


def test_a_failure_is_shown_and_retried(service, found, later):
    service.replies.append((500, {}, b""))
    found()
    later()
    assert "could not deliver to JSON" in Channel.objects.get().last_error
    later(2)
    assert (len(service.calls), Channel.objects.get().state) == (2, "working")


def test_only_the_operators_addresses_can_be_used(service, settings):
    with pytest.raises(Invalid, match="the server has bad, team"):
        add_channel(SYSTEM, "own", "apprise", {"service": settings.APPRISE_URLS["team"]})
    with pytest.raises(Invalid, match="cannot read SANDWATCH_APPRISE_URL_BAD"):
        add_channel(SYSTEM, "own", "apprise", {"service": "bad"})
    settings.APPRISE_URLS = {}
    assert "needs a SANDWATCH_APPRISE_URL_" in try_channel(SYSTEM, "rest")
    assert service.calls == []
