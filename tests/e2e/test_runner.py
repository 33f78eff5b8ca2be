"""A real sandbox under a real console, and a responder in a browser."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import requests
from playwright.sync_api import expect

from tests.support.install import bearer
from tests.support.policy import source
from tests.support.programs import find_program
from tests.support.sandboxes import runner_process, site
from tests.support.waiting import wait_for


def deploy(install, **bundle):
    """By the admin, with the responder's approval."""
    saved = {"source": source("fetch", "python", **bundle), "changelog": "First"}
    version = install.api("POST", "bundles", json=saved)["label"]
    asked = {"version": version, "fleet": "default", "mode": "enforce", "reason": "First"}
    number = install.api("POST", "deploys", json=asked)["id"]
    approver = bearer(install.run("token", "create", "--user", "on-call"))
    url = f"{install.url}/api/v1/deploys/{number}/approve"
    requests.post(url, json={"reason": "Read"}, headers=approver).raise_for_status()


def test_a_click_cuts_a_download_and_a_broken_sandbox_pages(page, install, tmp_path):
    bwrap = find_program("bwrap")
    install.up()
    page.goto(install.run("user", "create", "on-call", "--role", "responder", "--role", "approver"))
    install.env["SANDWATCH_URL"] = install.url
    deploy(install, egress=["127.0.0.1:*"], resources={"wall_seconds": 120})
    install.env["SANDWATCH_TOKEN"] = install.token("enrolment", "host")
    (settings := tmp_path / "runner.toml").write_text('allowed_networks = ["127.0.0.1/32"]')

    with (
        site() as server,
        ThreadPoolExecutor() as pool,
        runner_process(tmp_path / "r-1", install.env, "--settings", settings) as runner,
    ):
        url = f"http://127.0.0.1:{server.port}"
        download = pool.submit(runner.call, "fetch", url=f"{url}/endless")
        assert server.streaming.wait(30)

        page.goto(f"{install.url}/toggles")
        page.get_by_role("button", name="Set a toggle").click()
        page.get_by_label("Kind").select_option("cut_egress")
        page.get_by_label("Reason").fill("Exfiltration")
        assert not server.hung_up.is_set()
        page.get_by_role("button", name="Set toggle").click()

        expect(page.get_by_text("Cut: 1 running call and 1 connection")).to_be_visible()
        assert server.hung_up.wait(10)
        stopped = download.result()
        assert (stopped["status"], stopped["reason"]) == ("stopped", "egress_cut")
        assert stopped["stdout"].startswith("part\n")
        denied = runner.call("fetch", url=url)
        assert (denied["status"], denied["reason"]) == ("refused", "egress_cut")
        assert len(server.requests) == 1
        assert runner.call("python", code="print(1)")["stdout"] == "1\n"
    [connection] = install.all("events", type="egress")
    assert (connection["reason"], connection["bytes_in"] > 1000) == ("egress_cut", True)

    # A host whose bubblewrap leaves the network shared.
    install.env["SANDWATCH_TOKEN"] = install.token("runner", "r-2")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        faulty = Path(folder, "bwrap")
        faulty.write_text(f'#!/bin/sh\nshift\nexec {bwrap} --unshare-all --share-net "$@"')
        faulty.chmod(0o755)
        with runner_process(tmp_path / "r-2", install.env | {"PATH": folder}) as runner:
            assert runner.call("python", code="print(1)")["reason"] == "probe_failed"
    [alert] = wait_for(lambda: install.all("alerts", signal="boundary_probe"), 60)
    assert alert["severity"] == "page"
    assert "failed on runner r-2: metadata" in alert["title"]
    assert not any(each["not_enforcing"] for each in install.all("runners"))
    page.goto(f"{install.url}/fleet")
    expect(page.locator("#probes tbody tr")).to_contain_text(["Fail", "host-"])
