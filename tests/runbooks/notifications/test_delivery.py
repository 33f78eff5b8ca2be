"""The outbox, seen through a signed webhook."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import Webhook, WebhookVerificationError

from runbooks.alerts.actions import resolve
from runbooks.notifications import delivery
from runbooks.notifications.actions import add_channel, change_channel, try_channel
from runbooks.notifications.models import Channel, Notification
from runbooks.notifications.outbox import announce
from runbooks.notifications.routing import Routing
from tests.support.receiver import receiving
from tests.support.waiting import wait_for
from trust.actors import SYSTEM


def test_the_receiver_gets_one_message_that_the_reference_library_verifies(hook, found, later):
    receiver, alert = hook(), found()
    later()
    later(200)
    [(headers, body)] = receiver.calls
    message = Webhook(receiver.secret).verify(body, headers)
    assert (message["type"], message["data"]["title"]) == ("alert.opened", alert.title)
    assert message["data"]["url"] == f"http://127.0.0.1:8000/alerts/{alert.pk}"
    with pytest.raises(WebhookVerificationError):
        Webhook(receiver.secret).verify(body.replace(b"412", b"413"), headers)


def test_a_delivery_is_on_the_timeline_once_it_has_happened(hook, found, later):
    receiver, alert = hook(), found()
    receiver.replies.append((500, {}, b""))
    notified = alert.timeline.filter(kind="notified").values_list("text", flat=True)
    later()
    assert not notified.exists()
    later(2)
    assert list(notified) == ["on-call (Webhook)"]


@pytest.mark.parametrize("as_date", [False, True])
def test_a_retry_honours_retry_after_keeps_its_id_and_its_place(hook, found, later, as_date):
    receiver, alert = hook(), found()
    until = http_date(timezone.now().timestamp() + 121) if as_date else "120"
    receiver.replies.append((429, {"Retry-After": until}, b""))
    later()
    resolve(SYSTEM, alert.pk, resolution="true_incident")
    later(119)
    assert (len(receiver.calls), Channel.objects.get().last_error) == (1, "127.0.0.1 answered 429")
    later(2)
    ids = [headers["webhook-id"] for headers, _ in receiver.calls]
    assert receiver.types() == ["opened", "opened", "resolved"]
    assert ids[0] == ids[1] != ids[2]
    assert Channel.objects.get().state == "working"


@pytest.mark.parametrize(("status", "calls"), [(429, 1), (500, 2)])
def test_only_a_request_to_slow_down_holds_back_other_alerts(hook, found, later, status, calls):
    receiver = hook()
    receiver.replies.append((status, {}, b""))
    for _ in range(2):
        found()
        later()
    assert len(receiver.calls) == calls


def test_a_message_whose_worker_died_is_sent_by_another(hook, found, later):
    receiver, _ = hook(), found()
    assert delivery._claim()
    later(1)
    assert receiver.calls == []
    later(delivery.CLAIM.seconds)
    assert len(receiver.calls) == 1


def test_a_change_that_is_rolled_back_tells_nobody(hook, found, later):
    receiver = hook()
    with transaction.atomic():
        found()
        transaction.set_rollback(True)
    later()
    assert receiver.calls == []


@pytest.mark.parametrize(("status", "attempts"), [(410, 1), (302, 4), (500, 4)])
def test_retries_end_at_gone_or_after_three_days(hook, found, later, status, attempts):
    receiver, _ = hook(), found()
    receiver.replies += [(status, {}, b"")] * 10
    for seconds in (0, *[86_400] * 6):
        later(seconds)
    assert (len(receiver.calls), Notification.objects.get().state) == (attempts, "abandoned")
    later(delivery.KEEP_FOR.total_seconds())
    assert not Notification.objects.exists()


def test_a_test_that_arrives_sends_what_waited_for_a_channel_that_was_gone(hook, found, later):
    receiver, _ = hook(), found()
    receiver.replies.append((410, {}, b""))
    later()
    assert Channel.objects.get().state == "gone"
    assert try_channel(SYSTEM, "on-call") == ""
    later()
    assert receiver.types() == ["opened", "tested", "opened"]


def test_a_new_url_gets_what_was_waiting_under_a_new_secret(hook, found, later):
    old, _ = hook(), found()
    old.replies.append((503, {"Retry-After": "3000"}, b""))
    later()
    with receiving() as new:
        _, secret = change_channel(SYSTEM, "on-call", Routing(), {"url": new.url})
        later()
    [(headers, body)] = new.calls
    assert Webhook(secret).verify(body, headers)["type"] == "alert.opened"
    assert secret != old.secret


@pytest.mark.django_db(transaction=True)
def test_a_receiver_that_hangs_holds_up_no_other(hook, found):
    released = threading.Event()
    with receiving(lambda body: released.wait(10) and (200, {}, b"")) as slow:
        add_channel(SYSTEM, "slow", "webhook", {"url": slow.url})
        quick, alert = hook(), found()
        resolve(SYSTEM, alert.pk, resolution="expected")
        with ThreadPoolExecutor() as other_worker:
            other_worker.submit(lambda: (delivery.deliver_due(), connection.close()))
            wait_for(alert.timeline.filter(kind="notified").exists)
            delivery.deliver_due()
            assert (quick.types(), len(slow.calls)) == (["opened", "resolved"], 1)
            released.set()


def test_an_address_outside_the_allowed_networks_is_not_called(hook, settings):
    receiver, settings.ALLOWED_NETWORKS = hook(), ["public"]
    assert "not in SANDWATCH_ALLOWED_NETWORKS" in try_channel(SYSTEM, "on-call")
    assert receiver.calls == []


def test_settings_that_cannot_be_decrypted_fail_one_channel_only(hook, found, later):
    _, sound = hook("restored"), hook()
    Channel.objects.filter(name="restored").update(encrypted_config="other")
    found()
    later()
    assert sound.types() == ["opened"]
    assert "another key" in Channel.objects.get(name="restored").last_error


def test_an_announcement_reaches_those_who_take_its_topic_with_its_data_whole(hook, later):
    archive, others = hook(), [hook("a", topics=["alerts"]), hook("b", tenants=["acme"])]
    data = {"size": 2**53 + 1, "signature": "é\n" * 20_000, "at": [None, 0.5]}
    said = {"thread": "checkpoint:1", "title": "Checkpoint", "text": "", "path": "/audit"}
    assert announce("checkpoints", data=data, **said) == 1
    later()
    assert [each["data"]["data"] for each in archive.messages()] == [data]
    assert [each.calls for each in others] == [[], []]
