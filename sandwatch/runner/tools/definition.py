"""A tool: a fixed command, and the parameters that a caller may fill in."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from msgspec import Meta, Struct

from sandwatch.policy.bundle import Isolation
from sandwatch.runner.sandbox.interface import INPUTS
from sandwatch.runner.tools.parameters import AnyParameter, File, Text, Url

Identifier = Annotated[str, Meta(pattern=r"^[a-z][a-z0-9_]*\Z", max_length=64)]

_PLACEHOLDER = re.compile(r"\{([a-z][a-z0-9_]*)\}")


class InvalidArguments(ValueError):
    """The message names a parameter and its bounds, and never quotes a value."""


class Tool(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    description: str = ""
    # A program in the sandbox or a .wasm or .wat file on the host, then its arguments.
    command: Annotated[tuple[str, ...], Meta(min_length=1)]
    parameters: dict[Identifier, AnyParameter] = {}
    # Whether it has the proxy. Where it may go is for the bundle to say.
    network: bool = False
    # Whatever the bundle says, a person must confirm each call.
    irreversible: bool = False

    def __post_init__(self) -> None:
        if not self.command[0].startswith("/"):
            raise ValueError("a command begins with an absolute path")
        if self.network and self.isolation == "wasm":
            raise ValueError("a WebAssembly tool has no network")
        for name in filter(None, map(_placeholder, self.command)):
            if name not in self.parameters:
                raise ValueError(f"the command names {{{name}}}, which is not a parameter")

    @property
    def isolation(self) -> Isolation:
        return "wasm" if self.command[0].endswith((".wasm", ".wat")) else "namespaces"

    def check(self, arguments: Mapping[str, object]) -> None:
        if arguments.keys() - self.parameters.keys():
            raise InvalidArguments(f"The parameters are: {', '.join(self.parameters) or 'none'}.")
        for name, parameter in self.parameters.items():
            given = name in arguments
            if not (parameter.accepts(arguments[name]) if given else not parameter.required):
                raise InvalidArguments(f"{name} must be {parameter.expected()}.")
        for at, word in enumerate(self.command):
            name = _placeholder(word)
            is_safe_place = "--" in self.command[:at]
            is_text = isinstance(self.parameters.get(name), Text)
            if is_text and str(arguments.get(name)).startswith("-") and not is_safe_place:
                raise InvalidArguments(f"{name} must not begin with a dash.")

    def of_kind(self, kind: type[File | Url], arguments: Mapping[str, object]) -> dict[str, str]:
        return {n: str(v) for n, v in arguments.items() if isinstance(self.parameters[n], kind)}

    def filled(self, arguments: Mapping[str, object]) -> tuple[list[str], dict[str, object]]:
        """The command, and the arguments as the program sees them: a path for each handle.

        A placeholder is a whole word and no shell reads it, so a value stays one argument.
        """
        values = {**arguments, **{n: f"{INPUTS}/{n}" for n in self.of_kind(File, arguments)}}
        words = [values.get(name) if (name := _placeholder(w)) else w for w in self.command]
        return [str(word) for word in words if word is not None], values

    def schema(self) -> dict[str, Any]:
        """As JSON Schema, which is how a model is told of a tool."""
        return {
            "type": "object",
            "properties": {
                name: {"description": parameter.description, **parameter.schema()}
                for name, parameter in self.parameters.items()
            },
            "required": [name for name, each in self.parameters.items() if each.required],
            "additionalProperties": False,
        }


def _placeholder(word: str) -> str:
    return found[1] if (found := _PLACEHOLDER.fullmatch(word)) else ""
