import json
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.notifications import delivery
from runbooks.notifications.actions import add_webhook
from runbooks.notifications.delivery import deliver_due
from runbooks.notifications.models import Channel
from tests.support.receiver import receiving
from trust.actors import SYSTEM


@pytest.fixture
def receiver(minute):
    """A webhook for which the opening of an alert waits in the outbox."""
    with receiving() as receiver:
        receiver.secret = add_webhook(SYSTEM, "on-call", receiver.url)[1]
        minute(denied=100)
        yield receiver


@pytest.fixture
def later(time_machine):
    def deliver(seconds):
        time_machine.shift(timedelta(seconds=seconds))
        deliver_due()

    return deliver


def test_the_receiver_gets_one_message_that_the_reference_library_verifies(receiver, later):
    later(0)
    later(200)
    [(headers, body)] = receiver.calls
    message, alert = Webhook(receiver.secret).verify(body, headers), Alert.objects.get()
    assert (message["type"], message["data"]["title"]) == ("alert.opened", alert.title)
    assert message["data"]["url"] == f"http://127.0.0.1:8000/alerts/{alert.pk}"


def test_a_retry_honours_retry_after_keeps_its_id_and_holds_back_later_messages(receiver, later):
    receiver.replies.append((429, {"Retry-After": "120"}, b""))
    later(0)
    resolve(SYSTEM, Alert.objects.get().pk, resolution="true_incident")
    later(119)
    assert (len(receiver.calls), Channel.objects.get().last_error) == (1, "127.0.0.1 answered 429")
    later(1)
    later(0)
    kinds = [json.loads(body)["type"] for _, body in receiver.calls]
    ids = [headers["webhook-id"] for headers, _ in receiver.calls]
    assert kinds == ["alert.opened", "alert.opened", "alert.resolved"]
    assert ids[0] == ids[1] != ids[2]
    assert Channel.objects.get().last_error == ""


def test_a_message_whose_worker_died_is_sent_by_another(receiver, later):
    assert delivery._claim()
    later(1)
    assert receiver.calls == []
    later(delivery.CLAIM.seconds)
    assert len(receiver.calls) == 1


@pytest.mark.parametrize(("status", "attempts"), [(410, 1), (500, 4)])
def test_retries_end_at_gone_or_after_three_days(receiver, later, status, attempts):
    receiver.replies += [(status, {}, b"")] * 10
    for seconds in (0, *[86_400] * 6):
        later(seconds)
    assert len(receiver.calls) == attempts


def test_only_admins_manage_channels_and_the_url_and_secret_are_never_shown_again(api):
    admin, channel = api("admin"), {"name": "chat", "url": "https://chat.example.com/T0/private"}
    assert api("responder").post("/api/v1/channels", channel, format="json").status_code == 403
    secret = admin.post("/api/v1/channels", channel, format="json").json()["secret"]
    assert admin.post("/api/v1/channels", channel, format="json").status_code == 409
    kept = f"{admin.get('/api/v1/channels').content} {Channel.objects.values()[0]}"
    assert "chat.example.com" in kept
    assert [text for text in (secret, "private") if text in kept] == []
    assert [admin.delete("/api/v1/channels/chat").status_code for _ in range(2)] == [204, 404]
