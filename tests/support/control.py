"""A console that can be stopped and made to misbehave, and the runners that talk to it."""

from collections import Counter
from contextlib import ExitStack
from urllib.parse import urlsplit

import msgspec
import pytest
import requests

from fleet.toggles.actions import set_toggle
from fleet.toggles.queries import rollout
from sandwatch.client import Client
from sandwatch.control.parts import CLIENT_PARTS
from sandwatch.control.state import STATE_TYPE, state_hash
from sandwatch.signatures import Signed
from tests.support.ingesting import ingest_on_threads
from tests.support.server import serving
from tests.support.waiting import wait_for
from trust import keys
from trust.actors import SYSTEM
from trust.http.inbound import Request
from trust.tokens.actions import create_token


def toggled(kind, **terms):
    return set_toggle(SYSTEM, kind=kind, reason="Abuse", confirmed=True, **terms)[0]


def disable(tool="shell", **scope):
    return toggled("disable_tool", target=tool, **scope)


def states(toggle):
    return {runner.name: runner.state for runner in rollout(SYSTEM, toggle).runners}


def wait_until_confirmed(toggle):
    wait_for(lambda: rollout(SYSTEM, toggle).complete)


def runner_token(name="r-1", **limits):
    return create_token(SYSTEM, "runner", name, **limits)[1]


def signed_state(signer=None, **document):
    return (signer or keys.signer("state")).sign(STATE_TYPE, msgspec.json.encode(document))


class Console:
    """`faults` maps a path to a function of the request, which may answer in the app's place."""

    def __init__(self, app, folder):
        self._app, self._folder = app, folder
        self._serving, self._clients = ExitStack(), ExitStack()
        self.faults, self.requests, self.url = {}, Counter(), ""

    async def __call__(self, scope, receive, send):
        self.requests[scope.get("path")] += 1
        fault = self.faults.get(scope.get("path"))
        if fault and (response := fault(Request(scope, receive))):
            await Request(scope, receive).body(2**24)
            return await response.send(send)
        return await self._app(scope, receive, send)

    def start(self):
        self.url = self._serving.enter_context(serving(self, urlsplit(self.url).port or 0))

    def stop(self):
        self._serving.close()

    def client(self, name="r-1", token=None, **options):
        options = {"folder": self._folder / name, "start_timeout": 30, **options}
        return self._clients.enter_context(Client(self.url, token or runner_token(name), **options))

    def close(self):
        self._clients.close()
        self.stop()


class HandRunner:
    """Speaks the protocol one message at a time, as a runner in another language would."""

    def __init__(self, console, name="r-1", token=None, instance="i-1", **enrolment):
        self.url, self.token, self.instance = console.url, token or runner_token(name), instance
        enrolment = {"enforces": ["disable_tool"], "bundle_parts": CLIENT_PARTS, **enrolment}
        welcome = self.send("enrol", **enrolment)
        assert welcome.status_code == 200, welcome.text
        self._hold(welcome.json()["state"])

    def send(self, step, timeout=30, **message):
        return requests.post(
            f"{self.url}/control/v1/{step}",
            data=msgspec.json.encode({"instance": self.instance, **message}),
            headers={"Authorization": f"Bearer {self.token}"},
            timeout=timeout,
        )

    def fetch(self):
        self._hold(self.send("poll", hash=self.hash).json())
        return self

    def confirm(self, **changes):
        return self.send("confirm", **{"revision": self.revision, "hash": self.hash, **changes})

    def _hold(self, document):
        self.signed = msgspec.convert(document, Signed)
        self.hash = state_hash(self.signed)
        self.revision = msgspec.json.decode(self.signed.envelope.payload)["revision"]


@pytest.fixture
def console(transactional_db, store, tmp_path, monkeypatch):
    from console.asgi import application

    ingest_on_threads(monkeypatch)
    console = Console(application, tmp_path / "runners")
    console.start()
    yield console
    console.close()
