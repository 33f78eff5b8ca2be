import base64
import html
import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sandwatch.events import REDACTION_FAILED
from sandwatch.redaction import Redactor

ENCODINGS = {
    "plain": lambda text: text,
    "json": json.dumps,
    "percent": lambda text: quote(text, safe=""),
    "base64": lambda text: base64.b64encode(text.encode()).decode(),
    "wrapped base64": lambda text: base64.encodebytes(text.encode()).decode(),
    "xml": html.escape,
}
SEEDED = settings(derandomize=True, max_examples=300, deadline=None, database=None)
REDACTOR = Redactor(b"test key")
TOKEN = "gh" + "p_" + "aB3dE6gH9" * 4
FRAGMENTS = st.lists(
    st.sampled_from(
        [
            *("password", "token", "API_KEY", "Cookie: a=", "Authorization: Bearer ", "mysql -p"),
            *("=", ": ", " ", "\n", '"', "'", "\\", "\\n", "%3D", "%", "&", ";", "@", "://", ":"),
            *("\x1b[0m", "[redacted:password:0123456789abcdef]", "[redacted:", "]", "${", "}"),
            *("x9Kq2LmP", "word", "é", "\ud800", "cGFzc3dvcmQ9eDlLcTJMbVA=", "4" + "1" * 15, TOKEN),
        ]
    ),
    max_size=25,
).map("".join)


@pytest.mark.parametrize("outer", ENCODINGS)
@pytest.mark.parametrize("inner", ENCODINGS)
def test_secrets_keep_their_fingerprints_two_encodings_deep(
    redactor, inner, outer, token, password
):
    text = ENCODINGS[outer](ENCODINGS[inner](f'a line of output\n{token}\npassword="{password}"\n'))
    redacted, found = redactor.redact_text(text)
    assert [f.fingerprint for f in found] == [*map(redactor.fingerprint, (token, password))]
    assert redactor.redact_text(redacted) == (redacted, [])


def test_colour_codes_inside_a_secret_do_not_hide_it(redactor, token):
    text, _ = redactor.redact_text(f"\x1b[1m{token[:4]}\x1b[0m{token[4:]} ok")
    assert text == f"\x1b[1m[redacted:github_token:{redactor.fingerprint(token)}] ok"


def test_an_escaped_password_in_a_url_has_the_plain_ones_fingerprint(redactor, password):
    secret = f"{password}@/#&"
    _, (found,) = redactor.redact_text(f"redis://:{quote(secret, safe='')}@cache:6379")
    assert found.fingerprint == redactor.fingerprint(secret)


def test_fingerprints_depend_on_the_key_and_are_absent_without_one(token):
    assert Redactor(b"a").fingerprint(token) == Redactor(b"a").fingerprint(token)
    assert Redactor(b"a").fingerprint(token) != Redactor(b"b").fingerprint(token)
    text, (found,) = Redactor(None).redact_text(f"TOKEN={token}")
    assert (text, found.fingerprint) == ("TOKEN=[redacted:github_token]", "")
    assert Redactor(b"a").redact_text(text) == (text, [])


@pytest.mark.parametrize(
    "sample",
    [
        "[redacted:{token}]",
        "[redacted:github_token:{token}]",
        "[redacted: password={password} ]",
        "PASSWORD=[redacted:password:0123456789abcdef]{password}",
        "PASSWORD=[redacted:password:{password}]",
    ],
)
def test_a_printed_marker_hides_nothing(redactor, sample, token, password):
    text, found = redactor.redact_text(sample.format(token=token, password=password))
    assert found
    assert token not in text
    assert password not in text


def test_a_card_number_cannot_pass_for_a_fingerprint(redactor):
    number = "4" + "1" * 15
    assert number not in redactor.redact_text(f"[redacted:password:{number}]")[0]


def test_no_fingerprint_can_be_taken_for_a_card_number(redactor):
    digests = [redactor.fingerprint(f"word{n}") for n in range(20_000)]
    assert {digest[0] for digest in digests if digest.isdigit()} <= set("01789")


def test_a_secret_goes_where_it_recurs_without_context(redactor, password):
    text, found = redactor.redact_text(f"DB_PASSWORD={password}\nsending {password} now")
    assert password not in text
    assert len(found) == 2


def test_a_long_value_goes_whole(redactor, made_up):
    secret = made_up(5000)
    for sample in ("api_key={} ok", 'api_key="{}" ok'):
        marker = f"[redacted:api_key:{redactor.fingerprint(secret)}]"
        assert redactor.redact_text(sample.format(secret))[0] == sample.format(marker)


def test_threads_share_a_redactor(redactor, made_up):
    texts = [f"password={made_up(20)} and Bearer {made_up(30)}" for _ in range(200)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(redactor.redact_text, texts)) == [*map(redactor.redact_text, texts)]


@SEEDED
@given(FRAGMENTS)
def test_redacting_twice_changes_nothing(text):
    once, found = REDACTOR.redact_text(text)
    assert REDACTION_FAILED not in [finding.kind for finding in found]
    assert REDACTOR.redact_text(once) == (once, [])


@SEEDED
@given(FRAGMENTS | st.text(), FRAGMENTS | st.text())
def test_a_token_never_survives_whatever_surrounds_it(before, after):
    assert TOKEN[4:] not in REDACTOR.redact_text(before + TOKEN + after)[0]


@pytest.mark.parametrize("size", [1, 7, 100, 10_000])
def test_a_stream_gives_the_same_however_it_is_split(redactor, size, private_key, password, token):
    wrapped = base64.encodebytes(f"{'text ' * 10}{token}{' text' * 20}".encode()).decode()
    text = (
        f"start\n{private_key}\n- name: DB_PASSWORD\n  value: {password}\n{wrapped}"
        f"---\ndata:\n  a: {password[::-1]}\nkind: Secret\nlast {token}"
    )
    chunks = [text[i : i + size] for i in range(0, len(text), size)]
    whole, found = redactor.redact_text(text)
    assert len(found) == 5
    assert "".join(redactor.redact_stream(chunks)) == whole


def test_a_stream_yields_a_line_before_the_next_arrives(redactor):
    chunks = iter(["first\n", "second\n"])
    assert next(redactor.redact_stream(chunks)) == "first\n"
    assert list(chunks) == ["second\n"]
