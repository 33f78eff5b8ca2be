"""Real clients in a process of their own, which a test drives through a pipe and may kill."""

import json
import subprocess
import sys

from sandwatch.client import Client


class Host:
    """Starts this file as a program. One process holds any number of runners, by name."""

    def __init__(self, url, folder):
        self._url, self._folder = url, folder
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self._process = subprocess.Popen([sys.executable, "-P", __file__], **pipes)

    def start(self, name, token, **options):
        self._ask(
            "start", name, url=self._url, token=token, folder=str(self._folder / name), **options
        )

    def refusal(self, name, tool):
        """Why an analyst may not call the tool; empty if they may."""
        return self._ask("check", name, tool=tool, role="analyst")

    def close(self, name):
        self._ask("close", name)

    def kill(self):
        """With SIGKILL, so that none of its runners says goodbye."""
        with self._process:
            self._process.kill()

    def _ask(self, verb, name, **arguments):
        print(json.dumps([verb, name, arguments]), file=self._process.stdin, flush=True)
        answer = self._process.stdout.readline()
        assert answer, f"the process of runner {name} has exited"
        return json.loads(answer)


def _refuse_vm(bundle):
    if bundle.isolation == "vm":
        raise RuntimeError("this host has no hypervisor")


def _serve():
    clients = {}
    for verb, name, arguments in map(json.loads, sys.stdin):
        answer = None
        if verb == "start":
            hook = (lambda bundle: None) if arguments.pop("hypervisor", True) else _refuse_vm
            clients[name] = Client(start_timeout=60, on_bundle=hook, **arguments)
        elif verb == "check":
            answer = clients[name].check(**arguments).reason
        else:
            clients.pop(name).close(timeout=60)
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    _serve()
