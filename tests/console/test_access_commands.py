"""`sandwatch user` and `sandwatch token`, called in this process."""

from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from console.commands import token, user
from console.commands.install import one_line_errors
from trust.people.queries import get_user
from trust.tokens.queries import presented_token


@pytest.fixture
def run(db, monkeypatch):
    @contextmanager
    def already_open():
        with one_line_errors():
            yield

    def invoke(line):
        group, *arguments = line.split()
        module = {"user": user, "token": token}[group]
        monkeypatch.setattr(module, "opened_install", already_open)
        result = CliRunner().invoke(module.app, arguments, catch_exceptions=False)
        return (result.output if result.exit_code else result.stdout).strip()

    return invoke


def test_people_are_recovered_listed_and_disabled(run):
    assert "/sign-in/swl_" in run("user recover owner")
    run("user disable owner")
    assert run("user list").split()[-6:] == ["owner", "admin", "all", "local", "off", "disabled"]
    assert "owner is disabled" in run("user link owner")
    run("user enable owner")
    assert get_user("owner").is_active
    assert "has no authenticator" in run("user reset-totp owner")
    assert "needs no confirming" in run("user confirm owner")
    assert "SANDWATCH_OIDC_ISSUER" in run("user bind owner 7")


def test_tokens_are_minted_rotated_and_listed(run):
    old = presented_token(f"Bearer {run('token create --enrolment ci --fleet eu --days 3')}")
    new = presented_token(f"Bearer {run(f'token rotate {old.pk} --overlap-hours 1')}")
    assert (new.kind, new.fleet, (new.expires_at - new.created_at).days) == ("enrolment", "eu", 3)
    assert [row.split()[-1] for row in run("token list").splitlines()[1:]] == ["active", "rotated"]
    assert "Only a person's token" in run("token create --runner r-1 --role viewer")
