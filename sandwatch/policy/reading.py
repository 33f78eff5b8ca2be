"""A bundle from its YAML or JSON, and back."""

from typing import Any

import msgspec
import yaml

from sandwatch.policy.bundle import ANY, Bundle, Part
from sandwatch.policy.checking import check
from sandwatch.policy.leaks import secrets_in_text, secrets_in_values
from sandwatch.policy.problems import BundleError, Problem
from sandwatch.policy.syntax import decode, parse

__all__ = ["BundleError", "Problem", "read_bundle", "write_bundle"]

_LINE_WIDTH = 100


def read_bundle(data: bytes | str) -> Bundle:
    """Raises BundleError. Secrets are looked for first, as other problems quote the text."""
    text = decode(data)
    if leaks := secrets_in_text(text):
        raise BundleError(leaks)
    document = parse(text)
    if leaks := list(secrets_in_values(document)):
        raise BundleError(leaks)
    return check(document)


def write_bundle(bundle: Bundle) -> str:
    """YAML as a person would write it, without what is left at its default."""
    document = _plain(bundle)
    for tool in document.get("tools", {}).values():
        if all(endpoints == [ANY] for endpoints in tool["roles"].values()):
            tool["roles"] = list(tool["roles"])
    return yaml.dump(
        document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=_LINE_WIDTH
    )


def _plain(value: Any) -> Any:
    if isinstance(value, Part):
        return {
            field.name: _plain(getattr(value, field.name))
            for field in msgspec.structs.fields(value)
            if getattr(value, field.name)
            != ({} if field.default_factory is dict else field.default)
        }
    if isinstance(value, dict):
        return {key: _plain(value[key]) for key in sorted(value)}
    return list(value) if isinstance(value, tuple) else value


class _Dumper(yaml.SafeDumper):
    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, indentless=False)


def _write_text(dumper: _Dumper, text: str) -> yaml.Node:
    # YAML takes these for line ends, and only double quotes keep them as they are.
    odd_breaks = any(mark in text for mark in "\x85\u2028\u2029")
    style = '"' if odd_breaks else "|" if "\n" in text else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def _write_list(dumper: _Dumper, items: list[str]) -> yaml.Node:
    short = len(", ".join(items)) <= _LINE_WIDTH / 2 and not any(":" in item for item in items)
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=short)


_Dumper.add_representer(str, _write_text)
_Dumper.add_representer(list, _write_list)
