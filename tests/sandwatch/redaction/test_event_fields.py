import copy
import uuid
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import fields

from sandwatch.events import REDACTION_FAILED, Event, Redaction
from sandwatch.redaction import Redactor

STRING_FIELDS = [field.name for field in fields(Event) if field.type is str]


def redacted(redactor, by="server", limit=2048, **values):
    event = Event(time=datetime(2026, 3, 2, tzinfo=UTC), type="tool_call", **values)
    redactor.redact_event(event, by=by, max_text_bytes=limit)
    return event


@pytest.mark.parametrize("name", STRING_FIELDS)
def test_every_string_field_is_scanned(redactor, name, token):
    event = redacted(redactor, **{name: f"a-{token}"})
    digest = redactor.fingerprint(token)
    assert getattr(event, name) == f"a-[redacted:github_token:{digest}]"
    assert event.redactions == [
        Redaction(kind="github_token", fingerprint=digest, field=name, by="server")
    ]


def test_our_own_values_are_left_alone(redactor, made_up):
    for _ in range(300):
        digits = made_up(32, "0123456789abcdef")
        identifier = str(uuid.UUID(digits))
        values = {
            "id": digits,
            "session": identifier,
            "boot": digits[:12],
            "policy": "default@7",
            "call": f"toolu_01{made_up(22)}",
            "sandbox": f"sb-{digits[:8]}",
            "attributes": {
                "session.id": identifier,
                "sessionId": identifier,
                "session": identifier,
                "trace_id": digits,
                "input_tokens": 123456,
                "cache_read_tokens": "1234567",
                "decision_id": identifier,
                "key": "gen_ai.tool.name",
                "auth_mode": "ApiKey",
            },
        }
        event = redacted(redactor, **values)
        assert event.redactions == []
        assert {name: getattr(event, name) for name in values} == values


def test_a_finding_says_where_it_stood(redactor, password):
    (found,) = redacted(redactor, attributes={"env": {"DB_PASSWORD": password}}).redactions
    assert (found.field, found.locator) == ("attributes.env.DB_PASSWORD", "DB_PASSWORD")


def test_the_server_keeps_what_the_runner_found_and_counts_no_printed_marker(redactor, token):
    sent = redacted(redactor, by="runner", excerpt=f"{token} [redacted:jwt:0123456789abcdef]")
    received = copy.deepcopy(sent)
    redactor.redact_event(received, by="server")
    assert received == sent
    assert [(found.kind, found.by) for found in sent.redactions] == [("github_token", "runner")]


def test_the_senders_list_is_vetted(redactor, token):
    listed = [
        Redaction(kind="password", locator=token, field="x" * 999, by="server"),
        Redaction(kind="<b>"),
        Redaction(kind="password", fingerprint=token),
    ]
    event = redacted(redactor, redactions=listed)
    assert token not in repr(event)
    assert [(found.kind, found.by, found.field) for found in event.redactions] == [
        ("password", "runner", "x" * 256),
        ("github_token", "server", "redactions"),
        (REDACTION_FAILED, "server", "redactions"),
    ]


def test_a_long_list_cannot_crowd_out_the_servers_findings(redactor, token):
    listed = [Redaction(kind="password", field=str(n)) for n in range(1000)]
    event = redacted(redactor, excerpt=token, redactions=listed)
    assert len(event.redactions) == 256
    assert event.redactions[-1].kind == "github_token"


def test_a_field_that_fails_is_dropped_and_the_rest_kept(redactor, token):
    loop = {"secret": token}
    loop["again"] = loop
    event = redacted(redactor, tool=[token], role="analyst", attributes={"a": loop, "b": 1})
    assert (event.tool, event.role, event.attributes) == ("", "analyst", {"b": 1})
    failed = [found.field for found in event.redactions if found.kind == REDACTION_FAILED]
    assert failed == ["tool", "attributes"]


def test_values_that_are_not_json_are_scanned_as_text(redactor, token):
    event = redacted(redactor, attributes={"a": token.encode(), "b": (ValueError(token),), 3: None})
    assert token not in repr(event)
    assert list(event.attributes) == ["a", "b", "3"]


def test_text_is_cut_after_redaction_and_never_inside_a_marker(redactor, token):
    event = redacted(redactor, excerpt=f"{'é' * 1015} {token}", attributes={"a": ["€" * 999]})
    assert event.excerpt == "é" * 1015 + " "
    assert event.attributes == {"a": ["€" * 682]}
    assert [found.kind for found in event.redactions] == ["github_token"]


def test_names_are_cut_and_ids_stay_unique(redactor):
    first, second, again = (
        redacted(redactor, id="i" * 300 + end, tool="t" * 300, resource="r" * 2000) for end in "aba"
    )
    assert (len(first.id), len(first.tool), len(first.resource)) == (256, 256, 1024)
    assert first.id == again.id != second.id


def test_ids_stay_unique_without_fingerprints(token):
    first, second = (redacted(Redactor(None), id=token + end).id for end in "ab")
    assert first != second
    assert token not in first


PIECES = ["password", "=", " ", '"', "${NAME}", "self.x9", "(", "é", "x9Kq2LmP", "\n", "mysql -p"]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(30, 90))
def test_a_second_pass_over_cut_text_changes_nothing(text, limit):
    redactor = Redactor(b"test key")
    attributes = {"password": text, text: [text, "--password", text]}
    event = redacted(redactor, "runner", limit, excerpt=text, attributes=attributes)
    again = copy.deepcopy(event)
    redactor.redact_event(again, by="runner", max_text_bytes=limit)
    assert again == event
    assert len(event.excerpt.encode()) <= limit
