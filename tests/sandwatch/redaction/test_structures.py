import json
import re
from datetime import UTC, datetime

import pytest

from sandwatch.events import Event
from sandwatch.redaction import Redactor


@pytest.mark.parametrize(
    "sample",
    [
        {"db": {"password": "§"}},
        {"password": ["§"]},
        {"password": {"value": "§"}},
        {"env": [{"name": "DB_PASSWORD", "value": "§"}]},
        {"key": "db.password", "value": {"stringValue": "§"}},
        {"headers": {"authorization": ["Bearer §"], "accept": "*/*"}},
        {"headers": [["X-Api-Key", "§"]]},
        {"headers": {"Cookie": "theme=dark; session=§"}},
        {"cookies": {"app": "§"}},
        ["mysql", "-u", "root", "-p§", "shop"],
        ["tool", "--retries", 3, "--password", "§", "--verbose"],
        ["curl", "-H", "Accept: a; b", "-u", "ci:§"],
        ["sh", "-c", "sshpass -p § ssh host"],
        {"command": "redis-cli", "args": ["-a", "§"]},
        {"binary": "/usr/bin/mysql", "arguments": "-u root -p§"},
        {"cookies": [{"name": "sid", "value": "§"}]},
        {"secrets": {"billing": "§"}},
        {"command": "sudo -S id", "stdin": "§"},
        {"auth": ["admin", "§"]},
        {"selector": "input[name=password]", "text": "§"},
        {"path": "/run/secrets/billing", "content": "§"},
        {"db": {"sensitive": True, "value": "§"}},
        {"columns": ["user", "password"], "rows": [["app", "§"]]},
        {"data": {"url": "§"}, "kind": "Secret"},
    ],
)
def test_neighbours_give_a_value_away(redactor, sample, made_up):
    secret, template = made_up(20) + "7", json.dumps(sample, ensure_ascii=False)
    redacted, found = redactor.redact_json(json.loads(template.replace("§", secret)))
    assert json.loads(re.sub(r"\[redacted:.*?\]", "§", json.dumps(redacted))) == sample
    assert [finding.fingerprint for finding in found] == [redactor.fingerprint(secret)]
    assert redactor.redact_json(redacted) == (redacted, [])
    attributes = {"a": json.loads(template.replace("§", secret))}
    event = Event(time=datetime(2026, 3, 2, tzinfo=UTC), type="other", attributes=attributes)
    redactor.redact_event(event, by="server")
    assert event.attributes == {"a": redacted}


def test_an_argument_goes_whole_with_its_spaces(redactor, password):
    secret = f"{password} and; more"
    redacted, _ = redactor.redact_json(["sshpass", "-p", secret, "ssh"])
    assert redacted == [
        "sshpass",
        "-p",
        f"[redacted:password:{redactor.fingerprint(secret)}]",
        "ssh",
    ]


def test_keys_are_redacted_and_stay_apart(token):
    redacted, found = Redactor(None).redact_json({token: 1, token + "x": {"a": token}})
    assert token not in repr((redacted, found))
    assert list(redacted.values()) == [1, {"a": "[redacted:github_token]"}]


def test_a_number_goes_only_under_a_telling_name(redactor):
    number = int("4" + "1" * 15)
    redacted, found = redactor.redact_json({"password": 582916, "card": number, "offset": number})
    assert [finding.field for finding in found] == ["password", "card"]
    assert redacted["offset"] == number


def test_the_callers_value_is_not_changed(redactor, token):
    value = {"a": [token]}
    redactor.redact_json(value)
    assert value == {"a": [token]}
