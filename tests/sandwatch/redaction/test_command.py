import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from sandwatch.redaction.command import app

KEY = {"SANDWATCH_FINGERPRINT_KEY": b"test key".hex()}


def run(data, *arguments, env=KEY):
    return CliRunner().invoke(app, arguments, input=data, env=env)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_text_keeps_its_lines_in_any_encoding(redactor, encoding, token, private_key):
    text = f"café {token}\r\n\r\n{private_key}\nno line break"
    result = run(text.encode(encoding))
    assert result.exit_code == 0
    assert result.stdout_bytes.decode() == redactor.redact_text(text)[0] != text


def test_invalid_bytes_pass_through(redactor, token):
    marker = redactor.redact_text(token)[0].encode()
    assert run(b"a \xff\xe9 " + token.encode()).stdout_bytes == b"a \xff\xe9 " + marker


def test_a_bad_json_line_is_named_and_redacted_and_the_rest_kept(redactor, token, password):
    lines = [json.dumps({"password": password}), "", f'{{"a": "{token}', "[1]"]
    result = run("\r\n".join(lines), "--jsonl")
    assert result.exit_code == 1
    assert result.stderr.startswith("Line 3 is not JSON")
    assert token not in result.output
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"password": f"[redacted:password:{redactor.fingerprint(password)}]"},
        redactor.redact_text(lines[2])[0],
        [1],
    ]


def test_a_secret_that_spans_bad_json_lines_is_redacted(redactor, private_key):
    result = run(private_key.replace("\n", "\r"), "--jsonl")
    assert json.loads(result.stdout) == redactor.redact_text(private_key)[0]


def test_without_a_key_each_run_has_its_own(token):
    unset = dict.fromkeys(KEY)
    assert run(token, env=unset).stdout != run(token, env=unset).stdout


@pytest.mark.parametrize(
    ("env", "cause"),
    [
        ({"SANDWATCH_FINGERPRINT_KEY": "zz"}, "SANDWATCH_FINGERPRINT_KEY"),
        ({"SANDWATCH_REDACTION_PLUGINS": "missing.py"}, "missing.py"),
    ],
)
def test_a_bad_setting_is_named(env, cause):
    result = run("text", env=env)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_it_answers_a_line_at_a_time_without_django(token):
    program = "import sys; sys.modules['django'] = None\n"
    program += "from sandwatch.redaction.command import app; app()"
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        print(token, file=process.stdin, flush=True)
        assert process.stdout.readline().startswith("[redacted:github_token:")
    assert process.returncode == 0
