import secrets

import pytest

from fleet.bundles.actions import save_version
from tests.support.policy import AUTHOR, granted, source
from trust.actors import SYSTEM
from trust.errors import Forbidden, Invalid
from trust.people.actions import create_user, set_own_password, set_roles
from trust.people.sign_in import create_link
from trust.tokens.actions import create_token
from trust.tokens.queries import authenticate

ORIGIN = {"author": "writer", "commit": "abc1234", "ticket": "SEC-7"}


@pytest.fixture
def pipeline(person):
    person("responder", "writer")
    create_user(SYSTEM, "pipeline", ["responder"], automation=True)
    return authenticate(f"Bearer {create_token(SYSTEM, 'user', 'pipeline')[1]}")


def push(actor, **origin):
    return save_version(actor, source=source(), changelog="Needed", **origin)[0]


def test_automation_gives_author_commit_and_ticket(pipeline):
    for origin in ({}, *({**ORIGIN, name: ""} for name in ORIGIN)):
        with pytest.raises(Invalid, match="author, commit and ticket"):
            push(pipeline, **origin)
    version = push(pipeline, **ORIGIN)
    assert (version.author, version.pushed_by) == ("writer", "pipeline")


def test_automation_is_no_author(pipeline):
    with pytest.raises(Invalid, match="automation account"):
        push(AUTHOR, author="Pipeline")


def test_automation_neither_signs_in_nor_breaks_glass(pipeline):
    with pytest.raises(Invalid, match="cannot sign in"):
        create_link(SYSTEM, "pipeline")
    with pytest.raises(Forbidden):
        set_own_password(pipeline, secrets.token_urlsafe())
    with pytest.raises(Forbidden):
        granted(by=pipeline)


@pytest.mark.parametrize("role", ["approver", "admin"])
def test_automation_holds_no_role_that_approves(pipeline, role):
    with pytest.raises(Invalid, match="automation account"):
        create_user(SYSTEM, "other", [role], automation=True)
    with pytest.raises(Invalid, match="automation account"):
        set_roles(SYSTEM, "pipeline", ["responder", role])


def test_any_push_with_a_ticket_names_its_author(api):
    body = {"source": source(), "changelog": "Needed", "ticket": "SEC-7"}
    reply = api("responder").post("/api/v1/bundles", body, format="json")
    assert (reply.status_code, "author" in reply.json()["error"]) == (400, True)
