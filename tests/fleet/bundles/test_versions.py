import pytest

from fleet.bundles.actions import InvalidBundle, save_version
from fleet.bundles.models import Version
from fleet.bundles.queries import get_version
from sandwatch.redaction import Redactor
from tests.support.policy import APPROVER, AUTHOR, acting, deployed, saved, source
from trust.actors import SYSTEM
from trust.errors import Conflict, Forbidden, Invalid, NotFound
from trust.models import AuditEntry

pytestmark = pytest.mark.usefixtures("db", "store")
SECRET = "ghp_" + "aB3dE5gH7jK9" * 3


def test_each_edit_is_a_signed_version_that_says_what_and_why():
    saved("search")
    version, created = save_version(AUTHOR, source=source("search", "shell"), changelog="Builds")
    stored = get_version(APPROVER, "default")
    assert (created, stored, stored.label, stored.intact) == (True, version, "default@2", True)
    assert (stored.summary, stored.changelog) == ("analyst gains shell", "Builds")
    assert set(get_version(APPROVER, "default@1").bundle.tools) == {"search"}
    assert AuditEntry.objects.latest("id").details["hash"] == version.hash


def test_the_same_content_is_not_saved_twice():
    first = saved("search")
    assert save_version(AUTHOR, source=source("search") + "\n", changelog="Again") == (first, False)


def test_a_version_cannot_be_changed_and_a_changed_row_is_not_deployed():
    version = saved("search")
    with pytest.raises(RuntimeError):
        version.save()
    Version.objects.update(author="nobody")
    with pytest.raises(Conflict, match="signature"):
        deployed(version)


def test_an_editor_does_not_overwrite_a_colleague():
    first = saved("search")
    saved("fetch")
    with pytest.raises(Conflict, match="default@2"):
        save_version(AUTHOR, source=source("shell"), changelog="Mine", based_on=first.label)


def test_mistakes_come_with_their_line():
    with pytest.raises(InvalidBundle) as refusal:
        save_version(AUTHOR, source="name: a\nowner: b\ntool: {}\n", changelog="Typo")
    assert [problem.line for problem in refusal.value.problems] == [3]


def test_secrets_are_kept_neither_from_the_bundle_nor_from_its_changelog():
    with pytest.raises(Invalid) as refusal:
        save_version(AUTHOR, source=f"# {SECRET}\n{source()}", changelog="Oops")
    version, _ = save_version(AUTHOR, source=source(), changelog=f"For {SECRET}", ticket=SECRET)
    assert SECRET not in f"{refusal.value} {version.changelog} {version.ticket}"


def test_a_comment_that_only_the_servers_rules_flag_is_refused_and_not_dropped(monkeypatch):
    stricter = Redactor(b"k" * 32, personal_data=True)
    monkeypatch.setattr("fleet.bundles.actions.server_redactor", lambda: stricter)
    with pytest.raises(Invalid, match="looks like a secret"):
        save_version(AUTHOR, source=f"# ask on-call@shop.io\n{source()}", changelog="Why")


@pytest.mark.parametrize(
    ("actor", "fields", "cause"),
    [
        (AUTHOR, {"changelog": " "}, "changelog"),
        (AUTHOR, {"commit": "abc1234"}, "names the user"),
        (SYSTEM, {}, "names the user"),
        (AUTHOR, {"author": "stranger"}, "no user of this console"),
        (AUTHOR, {"author": "viewer", "commit": "main"}, "hexadecimal"),
    ],
)
def test_a_version_says_who_wrote_it_and_why(person, actor, fields, cause):
    person("viewer")
    with pytest.raises(Invalid, match=cause):
        save_version(actor, **{"source": source(), "changelog": "Needed", **fields})


@pytest.mark.parametrize("actor", [APPROVER, acting("admin", tenants=["acme"])])
def test_writing_takes_the_right_for_every_tenant(actor):
    with pytest.raises(Forbidden):
        saved(by=actor)


@pytest.mark.parametrize("label", ["default@2", "other", "default@", "a\x00@1", "a@" + "9" * 30])
def test_an_unknown_label_is_not_found(label):
    saved()
    with pytest.raises(NotFound):
        get_version(APPROVER, label)
