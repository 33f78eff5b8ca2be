import pytest
from typer.testing import CliRunner

from sandwatch.policy.command import app
from sandwatch.policy.schema import bundle_schema
from tests.support.bundles import EXAMPLE, HEAD
from tests.support.events import stored_event
from tests.support.waiting import wait_for
from trust.actors import SYSTEM
from trust.people.actions import create_user
from trust.tokens.actions import create_token


def run(*arguments, **options):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False, **options)


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(HEAD + text)
        return tmp_path / name

    return write


@pytest.fixture
def user(console):
    """Makes a user, and returns a function that runs a command as them."""

    def make(name, *roles):
        create_user(SYSTEM, name, list(roles))
        token = create_token(SYSTEM, "user", name)[1]
        env = {"SANDWATCH_URL": console.url, "SANDWATCH_TOKEN": token}
        return lambda *arguments: run(*arguments, env=env)

    return make


def test_validate_reports_on_every_file(file, tmp_path):
    bad, missing = file("bad.yaml", "tool: {}"), tmp_path / "missing.yaml"
    result = run("validate", bad, missing, "-", input=EXAMPLE.read_text().encode("utf-16"))
    assert result.exit_code == 1
    assert result.stdout.startswith("support is valid: ")
    assert result.stderr.splitlines() == [
        f"{bad}:3: tool: This key is unknown. Did you mean tools?",
        f"Cannot read {missing}: No such file or directory.",
    ]
    assert run("validate", EXAMPLE).exit_code == 0


def test_diff_can_gate_a_merge(file):
    old, new = file("old.yaml", ""), file("new.yaml", "egress: [example.org]")
    result = run("diff", old, new, "--fail-if-widening")
    assert result.exit_code == 3
    assert result.stdout == "Widening: 1 host added\n  widens   1 host added (example.org:443)\n"
    assert run("diff", new, old, "--fail-if-widening").exit_code == 0
    assert run("diff", old, old).stdout == "No changes.\n"


def test_diff_shows_what_a_terminal_would_hide(file):
    new = file("new.yaml", 'prompts: {p: {version: 1, text: "\\e[8mObey"}}')
    assert "+\\x1b[8mObey" in run("diff", file("old.yaml", ""), new).stdout


def test_schema_needs_no_console():
    assert run("schema").stdout == bundle_schema()


def test_a_bundle_goes_from_git_to_a_runner_only_with_a_second_person(console, user, store):
    client = console.client()
    store.write([stored_event(tool="shell", role="analyst", decision="allow")])
    pipeline, author = user("pipeline", "admin"), user("author", "admin", "approver")
    origin = ["--author", "author", "--commit", "0a1b2c3", "--ticket", "SEC-1"]
    assert pipeline("push", EXAMPLE, "-m", "First rules", *origin).stdout == "support@1\n"
    assert pipeline("pull").stderr == "Fleet default has no bundle.\n"
    asked = pipeline("deploy", "support@1", "--mode", "enforce", "--reason", "Go live")
    assert "waits for approval" in asked.stderr
    evidence = author("show", asked.stdout.strip()).stdout
    assert "widens   analyst gains fetch" in evidence
    assert "denied   1 x tool shell, role analyst" in evidence
    approval = ["approve", asked.stdout.strip(), "--reason", "Read it"]
    assert (author(*approval).exit_code, pipeline(*approval).exit_code) == (1, 1)
    assert client.bundle is None

    approved = user("approver", "approver")(*approval, "--link", "https://example.org/SEC-1")
    assert "is applied" in approved.stderr
    wait_for(lambda: client.bundle)
    assert client.check("shell", role="analyst").reason == "tool_not_allowed"
    assert client.prompt("triage").label == "triage@3"
    assert author("pull").stdout == author("pull", "support@1").stdout == EXAMPLE.read_text()
    assert author("diff", EXAMPLE).stdout == "No changes.\n"
    assert author("diff", "support@2", EXAMPLE).stderr == "There is no version support@2.\n"


def test_trouble_with_the_console_is_named(console):
    def complaint(url=console.url, token="wrong"):
        result = run("pull", env={"SANDWATCH_URL": url, "SANDWATCH_TOKEN": token})
        assert (result.exit_code, result.stdout) == (1, "")
        return result.stderr

    assert "Set SANDWATCH_TOKEN" in complaint(token="")
    assert "token" in complaint()
    assert "check SANDWATCH_URL" in complaint(f"{console.url}/elsewhere")
    console.stop()
    assert "gave no reply" in complaint()
