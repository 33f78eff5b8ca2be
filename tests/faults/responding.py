"""What a responder needs during a fault: pages, the brake, and being told."""

import json
import uuid
from datetime import UTC, datetime

import requests

from sandwatch.client import Client
from tests.support.install import bearer
from tests.support.waiting import wait_for

BEAT_UNHEARD = "The workers hear nothing from beat"


class Browser(requests.Session):
    def __init__(self, install, link):
        super().__init__()
        self.install = install
        assert self.get(link, headers={"Sec-Fetch-Site": "none"}).url == f"{install.url}/"

    def read(self, path):
        reply = self.get(self.install.url + path)
        assert reply.status_code == 200, reply.text
        return reply.text

    def disable(self, tool):
        form = {"kind": "disable_tool", "target": tool, "reason": "Drill"}
        headers = {"X-CSRFToken": self.cookies["csrftoken"]}
        return self.post(f"{self.install.url}/toggles", form, headers=headers)


def responder_link(install):
    return install.run("user", "create", "on-call", "--role", "responder")


def connected_client(install, name):
    token = install.token("runner", name)
    return Client(install.url, token, folder=install.folder / name, start_timeout=60)


def check_brake(install, browser, client):
    """A toggle set on its page reaches the runner, whose confirmation is stored."""
    tool = f"tool-{uuid.uuid4().hex[:8]}"
    reply = browser.disable(tool)
    assert "Toggle set" in reply.text, reply.text
    [toggle] = [each for each in install.all("toggles") if each["target"] == tool]

    def states():
        return [each["state"] for each in install.api("GET", f"toggles/{toggle['id']}")["runners"]]

    wait_for(lambda: states() == ["confirmed"], 60)
    assert client.check(tool, tenant="brake").reason == "tool_disabled"
    return tool


def check_paging(install, pager, tenant):
    """A sandbox reads another tenant's document, and someone is told, once."""
    event = {
        "time": datetime.now(UTC).isoformat(),
        "type": "retrieval",
        "decision": "allow",
        "tenant": tenant,
        "resource_tenant": "globex",
    }
    headers = bearer(install.token("shipper", tenant))
    assert requests.post(f"{install.url}/api/v1/events", json=event, headers=headers).ok

    def pages():
        alerts = [json.loads(body)["data"] for _, body in pager.calls]
        return [each for each in alerts if f"Tenant {tenant} " in each.get("title", "")]

    assert len(wait_for(pages, 120)) == 1
