"""The tools that come with the runner."""

from pathlib import Path

from sandwatch.runner.sandbox.layout import PYTHON
from sandwatch.runner.tools.definition import Tool
from sandwatch.runner.tools.parameters import Choice, File, Text, Url

_FILE_NAME = "[A-Za-z0-9_][A-Za-z0-9._-]*"
_INPUT = File(required=False, description="An artifact, to be read at /inputs/input.")
_KEPT = "Files left in out/ become artifacts."


def _program(name: str) -> tuple[str, ...]:
    return (PYTHON, "-ISc", (Path(__file__).with_name("programs") / f"{name}.py").read_text())


NARROW = {
    "fetch": Tool(
        description="Get a URL. A redirect is reported, and not followed.",
        command=_program("fetch"),
        parameters={
            "url": Url(),
            "save_as": Text(
                required=False,
                max_bytes=100,
                pattern=_FILE_NAME,
                description="Keep the body as an artifact of this name, instead of printing it.",
            ),
            "credential": Text(
                required=False,
                max_bytes=64,
                pattern="[a-z][a-z0-9_]*",
                description="The name of one of the runner's credentials, to sign in with.",
            ),
        },
        network=True,
    ),
    "python": Tool(
        description=f"Run Python, with no network. {_KEPT}",
        # Unbuffered, so that a call that is stopped returns what it had printed.
        command=(PYTHON, "-Iu", "-c", "{code}"),
        parameters={"code": Text(max_bytes=64 * 1024), "input": _INPUT},
    ),
    "convert_table": Tool(
        description="Convert a table between CSV and a JSON list of objects, as a new artifact.",
        command=_program("convert_table"),
        parameters={"input": File(), "to": Choice(of=("csv", "json"))},
    ),
}

SHELL = Tool(
    description=f"Run a shell command. {_KEPT}",
    command=("/bin/sh", "-c", "--", "{command}"),
    parameters={"command": Text(max_bytes=16 * 1024), "input": _INPUT},
    network=True,
)
