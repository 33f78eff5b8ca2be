import json
import shutil
import tempfile
from pathlib import Path

import msgspec
import pytest

from sandwatch.policy.reading import read_bundle
from sandwatch.runner.authority import LocalAuthority
from sandwatch.runner.messages import Request
from sandwatch.runner.network.gate import Gate, dial_by_system
from sandwatch.runner.runner import Runner
from sandwatch.runner.settings import Settings
from tests.support import sandboxes
from tests.support.control import console  # noqa: F401
from tests.support.policy import source
from tests.support.sandboxes import bwrap  # noqa: F401


class Rig:
    """A runner for which every name is loopback, and which can dial nothing else."""

    def __init__(self, connect=None, settings=None, **bundle):
        given = {"shell": True, "allowed_networks": ["127.0.0.1/32"], **(settings or {})}
        settings = msgspec.convert(given, Settings)
        self.events, self.resolved, self.dialled = [], [], []
        local = LocalAuthority(
            read_bundle(source(*settings.all_tools(), **bundle)),
            lambda line: self.events.append(json.loads(line)),
        )
        gate = Gate(settings.networks(), self._resolve, self._dial)
        self.runner = Runner(settings, connect or (lambda *hooks: local), gate=gate)

    def request(self, tool, arguments=None, **caller):
        caller = {"session": "s-1", "tenant": "acme", "role": "analyst", **caller}
        return Request(tool=tool, arguments=arguments or {}, **caller)

    def call(self, tool, arguments=None, **caller):
        return self.runner.call(self.request(tool, arguments, **caller))

    def python(self, code, **caller):
        return self.call("python", {"code": code}, **caller)

    def shell(self, command, **caller):
        return self.call("shell", {"command": command}, **caller)

    def logged(self, type, *names):
        return [
            tuple((event.get("attributes", {}) | event).get(name) for name in names)
            for event in self.events
            if event["type"] == type
        ]

    def _resolve(self, host):
        self.resolved.append(host)
        return ["127.0.0.1"]

    def _dial(self, address, port):
        self.dialled.append(address)
        assert address == "127.0.0.1"
        return dial_by_system(address, port)


@pytest.fixture
def rig(bwrap):  # noqa: F811
    made = []
    yield lambda **options: made.append(Rig(**options)) or made[-1]
    for each in made:
        each.runner.stop()


@pytest.fixture
def site():
    with sandboxes.site() as serving:
        yield serving


@pytest.fixture
def shared():
    """A folder that a sandbox's user may use, as it may not use pytest's."""
    folder = Path(tempfile.mkdtemp(prefix="sandwatch-test-"))
    folder.chmod(0o777)
    yield folder
    shutil.rmtree(folder)
