import pytest
from standardwebhooks import Webhook

from runbooks.notifications.models import Channel
from tests.support.receiver import receiving
from tests.support.stand_ins import ROUTING_KEY, running_pagerduty
from trust.audit.models import AuditEntry

CHANNELS = "/api/v1/channels"
URL = "https://chat.example.com/T0/private"


def test_a_webhook_is_added_tested_and_removed(api):
    admin = api("admin")
    with receiving() as receiver:
        channel = {"name": "chat", "url": receiver.url}
        secret = admin.post(CHANNELS, channel, format="json").json()["secret"]
        assert admin.post(CHANNELS, channel, format="json").status_code == 409
        receiver.replies.append((500, {}, b""))
        failed = {"delivered": False, "error": "127.0.0.1 answered 500"}
        assert admin.post(f"{CHANNELS}/chat/test").json() == failed
        assert admin.get(f"{CHANNELS}/chat").json()["state"] == "failing"
        assert admin.post(f"{CHANNELS}/chat/test").json() == {"delivered": True, "error": ""}
    headers, body = receiver.calls[-1]
    assert Webhook(secret).verify(body, headers)["type"] == "channel.tested"
    messages = admin.get(f"{CHANNELS}/chat/messages").json()["results"]
    assert [each["state"] for each in messages] == ["delivered", "abandoned"]
    assert [admin.delete(f"{CHANNELS}/chat").status_code for _ in range(2)] == [204, 404]


def test_urls_keys_and_secrets_are_neither_shown_again_nor_stored_in_the_clear(api):
    admin = api("admin")
    secret = admin.post(CHANNELS, {"name": "chat", "url": URL}, format="json").json()["secret"]
    pager = {"name": "pager", "kind": "pagerduty", "routing_key": ROUTING_KEY, "url": URL}
    added = admin.post(CHANNELS, pager, format="json")
    stored = [*Channel.objects.values(), *admin.get("/api/v1/audit").json()["results"]]
    kept = f"{added.content} {admin.get(CHANNELS).content} {stored}"
    assert kept.count("chat.example.com") >= 7
    assert [text for text in (secret, "private", ROUTING_KEY) if text in kept] == []


def test_a_change_keeps_what_it_leaves_out_but_never_takes_a_key_to_a_new_url(api):
    admin, path = api("admin"), f"{CHANNELS}/pager"
    with running_pagerduty() as pagerduty, receiving() as other:
        channel = {"name": "pager", "kind": "pagerduty", "severities": ["page"]}
        admin.post(CHANNELS, channel | pagerduty.options, format="json")
        changed = admin.patch(path, {"after_minutes": 10}, format="json").json()
        assert (changed["severities"], changed["after_minutes"]) == (["page"], 10)
        assert "needs routing_key" in admin.patch(path, {"url": other.url}, format="json").text
        admin.post(f"{path}/test")
    assert (len(pagerduty.incidents), other.calls) == (1, [])
    actions = AuditEntry.objects.filter(action__startswith="channel").values_list("action")
    assert sorted(actions) == [("channel.added",), ("channel.rerouted",), ("channel.tested",)]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "Webhook needs url"),
        ({"url": "chat.example.com"}, "must start with http"),
        ({"url": URL, "kind": "pigeon"}, "kind is one of slack"),
        ({"url": URL, "to": "a@example.com"}, "takes only url"),
        ({"url": URL, "tenant": "acme"}, "Unknown field"),
        ({"url": URL, "tenants": [" "]}, "blank"),
        ({"url": URL, "signals": ["denies"]}, "signal is one of deny_rate"),
        ({"url": URL, "severities": ["high"]}, "severity is one of page"),
        ({"url": URL, "after_minutes": -1}, "0 to 1440 minutes"),
        ({"url": URL, "kind": "slack", "topics": ["checkpoints"]}, "Slack topic is one of"),
        ({"url": URL, "kind": "pagerduty", "routing_key": "short"}, "32 letters and digits"),
        ({"kind": "email", "to": "a@example.com"}, "SANDWATCH_SMTP_URL"),
    ],
)
def test_a_bad_channel_is_refused_with_the_cause(api, given, cause):
    reply = api("admin").post(CHANNELS, {"name": "chat", **given}, format="json")
    assert (reply.status_code, Channel.objects.count()) == (400, 0)
    assert cause in reply.text


@pytest.mark.parametrize(("role", "tenants"), [("responder", None), ("admin", ["acme"])])
def test_only_admins_of_every_tenant_touch_channels(api, hook, role, tenants):
    receiver, client, one = hook(), api(role, tenants=tenants), f"{CHANNELS}/on-call"
    replies = [
        *map(client.get, [CHANNELS, one, f"{one}/messages"]),
        client.post(CHANNELS, {"name": "chat", "url": receiver.url}, format="json"),
        client.patch(one, {}, format="json"),
        client.post(f"{one}/test"),
        client.delete(one),
    ]
    assert ({reply.status_code for reply in replies}, receiver.calls) == ({403}, [])
