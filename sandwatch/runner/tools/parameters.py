"""The kinds of parameter. Each is bounded, and none is a path."""

from typing import Annotated, Any

import re2
from msgspec import Meta, Struct

from sandwatch.policy.hosts import parse_destination

# Linux takes no longer argument.
MAX_TEXT_BYTES = 128 * 1024 - 1
MAX_URL_LENGTH = 2000


class Parameter(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, tag_field="type"):
    description: str = ""
    required: bool = True

    def expected(self) -> str:
        raise NotImplementedError

    def accepts(self, value: object) -> bool:
        raise NotImplementedError

    def schema(self) -> dict[str, Any]:
        raise NotImplementedError


class Text(Parameter, frozen=True, kw_only=True, tag="text"):
    max_bytes: Annotated[int, Meta(ge=1, le=MAX_TEXT_BYTES)] = 1024
    # RE2's, which no value can make slow. It must match the whole.
    pattern: str = ""

    def __post_init__(self) -> None:
        try:
            re2.compile(self.pattern)
        except re2.error:
            raise ValueError("the pattern is not a regular expression that RE2 reads") from None

    def expected(self) -> str:
        matching = f" that matches {self.pattern}" if self.pattern else ""
        return f"text of at most {self.max_bytes} bytes{matching}"

    def accepts(self, value: object) -> bool:
        if not isinstance(value, str) or "\0" in value:
            return False
        try:
            fits = len(value.encode()) <= self.max_bytes
        except UnicodeEncodeError:
            return False
        return fits and (not self.pattern or bool(re2.fullmatch(self.pattern, value)))

    def schema(self) -> dict[str, Any]:
        pattern = {"pattern": f"^(?:{self.pattern})$"} if self.pattern else {}
        return {"type": "string", "maxLength": self.max_bytes, **pattern}


class Integer(Parameter, frozen=True, kw_only=True, tag="integer"):
    minimum: int = 0
    maximum: int

    def expected(self) -> str:
        return f"a whole number from {self.minimum} to {self.maximum}"

    def accepts(self, value: object) -> bool:
        return type(value) is int and self.minimum <= value <= self.maximum

    def schema(self) -> dict[str, Any]:
        return {"type": "integer", "minimum": self.minimum, "maximum": self.maximum}


class Choice(Parameter, frozen=True, kw_only=True, tag="choice"):
    of: Annotated[tuple[str, ...], Meta(min_length=1)]

    def expected(self) -> str:
        return f"one of {', '.join(self.of)}"

    def accepts(self, value: object) -> bool:
        return value in self.of

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": list(self.of)}


class Url(Parameter, frozen=True, kw_only=True, tag="url"):
    def expected(self) -> str:
        return f"an http or https URL of at most {MAX_URL_LENGTH} characters"

    def accepts(self, value: object) -> bool:
        return (
            isinstance(value, str)
            and len(value) <= MAX_URL_LENGTH
            and value.isprintable()
            and value.startswith(("http://", "https://"))
            and parse_destination(value) is not None
        )

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "format": "uri", "maxLength": MAX_URL_LENGTH}


class File(Parameter, frozen=True, kw_only=True, tag="file"):
    def expected(self) -> str:
        return "the handle of an artifact"

    def accepts(self, value: object) -> bool:
        return isinstance(value, str) and value.isascii() and bool(re2.fullmatch(_HANDLE, value))

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "pattern": f"^{_HANDLE}$"}


_HANDLE = "file_[0-9a-f]{32}"

AnyParameter = Text | Integer | Choice | Url | File
