import copy
import json
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from sandwatch.events import REDACTION_FAILED, Event


def redacted(redactor, **values):
    event = Event(time=datetime(2026, 3, 2, tzinfo=UTC), type="tool_result", **values)
    redactor.redact_event(event, by="runner")
    return event


def failed(event):
    return [found.field for found in event.redactions if found.kind == REDACTION_FAILED]


def lines(variables):
    return "".join(f"{name}={value}\n" for name, value in variables.items())


@pytest.fixture
def packed(made_up):
    return [made_up(5) + "7" for _ in range(200)]


@pytest.mark.parametrize(
    "dump",
    [
        lambda variables: {"excerpt": lines(variables)},
        lambda variables: {"excerpt": json.dumps({"stdout": lines(variables)})},
        lambda variables: {"attributes": {"env": variables}},
        lambda variables: {"attributes": {"env": lines(variables).split()}},
    ],
)
def test_three_dozen_credentials_are_redacted_value_by_value(redactor, made_up, dump):
    names = ("PASSWORD", "API_KEY", "SECRET")
    variables = {f"SERVICE{n}_{name}": made_up(24) for n in range(12) for name in names}
    event = redacted(redactor, **dump(variables))
    assert {found.locator: found.fingerprint for found in event.redactions} == {
        name: redactor.fingerprint(value) for name, value in variables.items()
    }


def test_a_field_over_budget_is_dropped_and_what_was_found_is_still_listed(redactor, packed, token):
    text = "".join(f"pw={secret}\n" for secret in packed) + token
    event = redacted(redactor, excerpt=text, tool="shell", attributes={"note": f"saw {token}"})
    assert (event.excerpt, event.tool, failed(event)) == ("", "shell", ["excerpt"])
    assert event.attributes["note"].startswith("saw [redacted:github_token:")
    listed = {found.fingerprint for found in event.redactions if found.field == "excerpt"}
    assert {redactor.fingerprint(token), redactor.fingerprint(packed[0])} <= listed


def test_fruitless_work_counts_too(redactor):
    assert failed(redacted(redactor, excerpt="key=a " * 10_000)) == ["excerpt"]


def test_attributes_share_one_budget_and_plain_ones_outlive_it(redactor, packed):
    attributes = {f"a{n}": f"pw={secret}" for n, secret in enumerate(packed)}
    event = redacted(redactor, attributes={**attributes, "cwd": "/workspace"})
    assert failed(event) == ["attributes"]
    assert event.attributes["cwd"] == "/workspace"
    assert not any(secret in repr(event) for secret in packed)


@pytest.mark.parametrize("harmless", ["key=a ", "token=a,", "pw=a;"])
def test_a_cut_field_is_not_dropped_by_a_second_pass(redactor, harmless):
    event = redacted(redactor, excerpt=harmless * 500 + "word " * 20_000)
    again = copy.deepcopy(event)
    redactor.redact_event(again, by="runner")
    assert again == event


def test_text_json_and_streams_have_no_budget(redactor, packed):
    text = "".join(f"pw={secret}\n" for secret in packed)
    redacted(redactor, excerpt=text)
    whole, found = redactor.redact_text(text)
    assert [finding.fingerprint for finding in found] == [*map(redactor.fingerprint, packed)]
    assert "".join(redactor.redact_stream([text])) == redactor.redact_json(text)[0] == whole


def test_threads_do_not_share_a_budget(redactor, packed):
    texts = ["".join(f"pw={secret}\n" for secret in packed[:count]) for count in (20, 200)] * 10
    with ThreadPoolExecutor(4) as pool:
        events = list(pool.map(lambda text: redacted(redactor, excerpt=text), texts))
    assert [*map(failed, events)] == [[], ["excerpt"]] * 10


def test_a_list_of_findings_that_is_cut_short_says_so(redactor, made_up):
    text = "".join(f"pw={made_up(9)}7\n{'word ' * 60}\n" for _ in range(300))
    event = redacted(redactor, excerpt=text)
    assert (len(event.redactions), failed(event)) == (256, ["redactions"])
