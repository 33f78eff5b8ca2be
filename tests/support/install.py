"""A whole install, driven through the `sandwatch` command as an operator would."""

import os
import re
import subprocess
import sys
from pathlib import Path

import requests

from tests.support.waiting import wait_for

SANDWATCH = Path(sys.executable).with_name("sandwatch")


class Install:
    def __init__(self, folder, database_url="", program=SANDWATCH):
        self.folder, self.program = folder, program
        self.data, self.log = folder / "data", folder / "up.log"
        inherited = ("SANDWATCH_", "DJANGO_", "PYTHONPATH", "VIRTUAL_ENV")
        self.env = {name: v for name, v in os.environ.items() if not name.startswith(inherited)}
        self.env["SANDWATCH_DATA_DIR"] = str(self.data)
        if database_url:
            self.env["SANDWATCH_DATABASE_URL"] = database_url
        self.admin = "owner"
        self.process = self.url = self._admin_token = None

    def attempt(self, *arguments):
        command = [self.program, *map(str, arguments)]
        return subprocess.run(
            command, env=self.env, cwd=self.folder, capture_output=True, text=True
        )

    def run(self, *arguments):
        result = self.attempt(*arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def up(self, *arguments, port=0):
        """Start the server, and return what it printed."""
        with self.log.open("a") as log:
            start = log.tell()
            self.process = subprocess.Popen(
                [self.program, "up", "--port", str(port), *arguments],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

        def printed():
            text = self.log.read_text()[start:]
            assert self.process.poll() is None, text
            return text if "is running at" in text else None

        text = wait_for(printed, 120)
        self.url = re.search(r"is running at (\S+)", text)[1]
        return text

    def stop(self):
        if self.process and self.process.poll() is None:
            self.process.terminate()
            self.process.wait(30)

    def processes(self):
        """The command lines of the supervisor's descendants, by process id."""
        table = subprocess.check_output(["ps", "-Aww", "-o", "pid=,ppid=,args="], text=True)
        rows = [line.split(None, 2) for line in table.splitlines()]
        found = {}
        for _generation in range(3):
            parents = {self.process.pid, *found}
            found |= {int(pid): args for pid, parent, args in rows if int(parent) in parents}
        return found

    def use_token(self, token):
        """For `api`, in place of one that it would mint."""
        self._admin_token = token

    def api(self, method, path, **options):
        """As the first admin."""
        self._admin_token = self._admin_token or self.run("token", "create", "--user", self.admin)
        url = path if "://" in path else f"{self.url}/api/v1/{path}"
        reply = requests.request(method, url, headers=bearer(self._admin_token), **options)
        assert reply.ok, reply.text
        return reply.json()

    def all(self, path, **filters):
        page = self.api("GET", path, params={"limit": 1000, **filters})
        results = page["results"]
        while page["next"]:
            page = self.api("GET", page["next"])
            results += page["results"]
        return results

    def token(self, kind, name):
        return self.api("POST", "tokens", json={"kind": kind, "name": name})["token"]

    def metric(self, name):
        """The sum over its labels."""
        page = requests.get(f"{self.url}/metrics").text
        return sum(map(float, re.findall(rf"^{re.escape(name)}(?:{{.*}})? (\S+)$", page, re.M)))

    def wait_for_detectors(self, passes=2):
        for _ in range(passes):
            before = self.metric("sandwatch_last_detection_timestamp_seconds")
            wait_for(
                lambda b=before: self.metric("sandwatch_last_detection_timestamp_seconds") > b, 60
            )


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def sign_in_link(printed):
    return re.search(r"http\S+/sign-in/\S+", printed)[0]


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.returncode == 0 and not state.stdout.strip().startswith("Z")
