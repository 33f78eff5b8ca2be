"""A backup under load, and its restore under a running server and a real client."""

from pathlib import Path
from urllib.parse import urlsplit

import pytest
import requests

from sandwatch.client import Client
from tests.support.accounting import check_audit, check_counted_once
from tests.support.install import bearer
from tests.support.traffic import Traffic
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture(params=["sqlite", "postgresql"])
def install_on_each_engine(request, new_install):
    install = new_install()
    if request.param != "sqlite":
        install.env["SANDWATCH_DATABASE_URL"] = request.getfixturevalue("postgres").database()
    return install


def disable(install, tool):
    terms = {"kind": "disable_tool", "target": tool, "reason": "Abuse"}
    return install.api("POST", "toggles", json=terms)["id"]


def in_force(install):
    return {toggle["target"] for toggle in install.all("toggles") if not toggle["lifted_at"]}


def status_with(install, token):
    return requests.post(f"{install.url}/api/v1/events", "[]", headers=bearer(token)).status_code


def test_a_running_install_is_backed_up_and_restored(install_on_each_engine, tmp_path):
    install = install_on_each_engine
    install.up()
    leaked = install.api("POST", "tokens", json={"kind": "shipper", "name": "leaked"})
    opa = bearer(install.token("runner", "opa-1"))
    token = install.token("runner", "r-1")
    with Client(install.url, token, folder=tmp_path / "r-1", start_timeout=30) as client:
        with Traffic(install, "acme", pause=0.05) as traffic:
            traffic.wait_for_acknowledgements()
            before = set(traffic.acknowledged)
            backup = Path(install.run("backup", tmp_path))
            traffic.wait_for_acknowledgements()
        assert backup.stat().st_mode & 0o777 == 0o600
        disable(install, "shell")
        install.api("POST", f"tokens/{leaked['id']}/revoke")
        wait_for(lambda: not client.check("shell").allowed)
        held = client.revision

        restored = install.attempt("restore", backup)
        assert restored.returncode == 0, restored.stderr
        assert "Set again" in restored.stdout
        assert "Revoked again" in restored.stdout

        assert in_force(install) == {"shell"}
        assert status_with(install, leaked["token"]) == 401
        assert requests.get(f"{install.url}/opa/v1/bundle", headers=opa).status_code == 503
        wait_for(lambda: client.revision > held)
        assert not client.check("shell").allowed

    stored = {event["id"] for event in install.all("events", tenant="acme")}
    assert before <= stored < set(traffic.acknowledged)
    check_counted_once(install, "acme", stored)
    check_audit(install)


def test_after_the_loss_of_everything_a_runner_brings_back_its_toggle(new_install, tmp_path):
    lost = new_install()
    lost.up()
    token, admin = lost.token("runner", "r-1"), lost.token("user", "owner")
    options = {"folder": tmp_path / "r-1", "start_timeout": 30, "listen": True}
    with Client(lost.url, token, **options) as client:
        backup = lost.run("backup", tmp_path)
        disable(lost, "shell")
        wait_for(lambda: not client.check("shell").allowed)
        held = client.revision
        lost.stop()

        new = new_install()
        assert "no later data of this install" in new.run("restore", backup)
        new.use_token(admin)
        new.up(port=urlsplit(lost.url).port)
        disable(new, "fetch")

        def obeys_both():
            assert not client.check("shell").allowed
            return not client.check("fetch").allowed

        wait_for(obeys_both)
        assert client.revision > held
        assert in_force(new) == {"shell", "fetch"}
