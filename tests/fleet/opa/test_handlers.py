import io
import json
import tarfile

import pytest
import requests

from fleet.runners.queries import list_runners
from fleet.states.models import Fleet
from fleet.toggles.queries import rollout
from tests.support.control import disable, runner_token, states
from trust.actors import SYSTEM
from trust.tokens.actions import create_token


@pytest.fixture
def http(console):
    with requests.Session() as session:
        session.headers["Authorization"] = f"Bearer {runner_token()}"
        yield session


@pytest.fixture
def fetch(console, http):
    def fetch(etag=None, prefer=None):
        headers = {"If-None-Match": etag, "Prefer": prefer}
        return http.get(f"{console.url}/opa/v1/bundle", headers=headers, timeout=30)

    return fetch


@pytest.fixture
def report(console, http):
    def report(revision, id="4f0c-1", **failure):
        bundle = {"active_revision": str(revision), **failure}
        status = {"labels": {"id": id}, "bundles": {"sandwatch": bundle}}
        return http.post(f"{console.url}/opa/v1/status", json=status, timeout=30)

    return report


def member(reply, name):
    with tarfile.open(fileobj=io.BytesIO(reply.content)) as archive:
        return json.load(archive.extractfile(name))


def revision():
    return Fleet.objects.get().revision


def test_the_bundle_owns_one_root_and_holds_only_this_runners_toggles(fetch):
    disable("shell", runner="r-1")
    runner_token("r-2")
    disable("fetch", runner="r-2")
    reply = fetch()
    assert reply.headers["Content-Type"] == "application/vnd.openpolicyagent.bundles"
    assert member(reply, ".manifest")["roots"] == ["sandwatch"]
    [toggle] = member(reply, "sandwatch/state/data.json")["toggles"]
    assert toggle["target"] == "shell"


def test_only_a_later_state_or_another_policy_is_sent(fetch):
    first = fetch().headers["ETag"]
    assert fetch(first).status_code == 304
    assert fetch(f'"{revision()}-0abc"').status_code == 200
    assert fetch(first.replace(str(revision()), str(revision() + 1))).status_code == 304
    disable()
    second = fetch(first, "modes=snapshot,delta;wait=20").headers["ETag"]
    assert second != first
    assert fetch(f"{second}, {first}").status_code == 304


def test_an_opa_that_goes_back_is_no_longer_confirmed(fetch, report):
    fetch()
    before, toggle = revision(), disable()
    report(before)
    assert states(toggle) == {"r-1": "pending"}
    report(revision())
    assert states(toggle) == {"r-1": "confirmed"}
    report(before)
    [runner] = rollout(SYSTEM, toggle).runners
    assert (runner.state, "older revision" in runner.error) == ("failed", True)
    report(revision())
    assert states(toggle) == {"r-1": "confirmed"}


@pytest.mark.parametrize("unknown", [2**45, "main-4f2a"])
def test_a_revision_that_was_never_issued_confirms_nothing(report, unknown):
    toggle = disable()
    assert report(unknown).status_code == 204
    [runner] = rollout(SYSTEM, toggle).runners
    assert (runner.state, "no record" in runner.error) == ("failed", True)


def test_a_download_error_fails_only_an_opa_that_is_behind(fetch, report):
    fetch()
    held, error = revision(), {"code": "bundle_error", "message": "request failed"}
    report(held, **error)
    assert [(each.up_to_date, each.error) for each in list_runners(SYSTEM)] == [(True, "")]
    toggle = disable()
    report(held, **error)
    assert states(toggle) == {"r-1": "failed"}


def test_bad_reports_and_other_tokens_are_refused(http, fetch, report):
    assert "labels.id" in report(1, id="a b").json()["error"]
    http.headers["Authorization"] = f"Bearer {create_token(SYSTEM, 'shipper', 'logs')[1]}"
    assert (fetch().status_code, report(1).status_code) == (403, 403)
