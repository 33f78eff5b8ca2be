"""What the rest of a JSON object says about one of its members."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from sandwatch.redaction.rules.names import MAX_NAME_LENGTH, classify
from sandwatch.redaction.text import encode

ARGUMENT_KEYS = frozenset({"args", "argv", "arguments"})
CARD_KEY = re.compile(r"(?i)card|\b(?:cc|pan)(?:\b|_)")

_PROGRAM_KEYS = ("command", "cmd", "binary", "exe", "executable", "program")
_NAME_KEYS = ("name", "key", "Name", "Key", "ParameterKey", "OptionName", "header", "variable")
_VALUE_KEYS = frozenset(
    {"value", "Value", "values", "val", "default", "ParameterValue", "stringValue", "string_value"}
)
# A tool names the field of a form or a file, and then what goes into it.
_TARGET_KEYS = ("selector", "element", "field", "label", "locator", "path", "file_path", "file")
_CONTENT_KEYS = frozenset({"text", "value", "input", "content", "contents"})
_PASSWORD_TARGET = re.compile(r"(?i)pass(?:word|wd|phrase|code)\b(?![./-])")
_ASKS_FOR_PASSWORD = re.compile(r"sudo -\w*S|--password-stdin")
_SECRET_FILE = re.compile(r"(?i)(?:token|secret|api.?key)(?:\.txt)?\Z|/secrets/[\w-]+\Z")
# The name of something in which every value is a secret.
_ALL_SECRET = "kind: Secret"
_DATA_KEYS = ("data", "stringData")
# A member of one of these is taken for such a thing, unless its own name says more.
_COLLECTIONS = {"cookies": "cookie", "secrets": "token", "api_keys": "token", "tokens": "key"}
_CONTEXT_KEYS = {*_VALUE_KEYS, *ARGUMENT_KEYS, *_CONTENT_KEYS, *_COLLECTIONS, *_DATA_KEYS, "stdin"}


def gives_context(key: str) -> bool:
    """Whether a value under `key` may be a secret although, read alone, it is none."""
    return key in _CONTEXT_KEYS or bool(classify(encode(key)) or CARD_KEY.search(key))


def value_name(node: Mapping[Any, Any], key: str, outer_name: str) -> str:
    """The name by which to judge the value of `key`. `outer_name` is that of `node`."""
    if key in _CONTENT_KEYS:
        target = _first_string(node, _TARGET_KEYS)
        if _PASSWORD_TARGET.search(target):
            return "password"
        if _SECRET_FILE.search(target):
            return "token"
    if key == "stdin" and _ASKS_FOR_PASSWORD.search(program_of(node)):
        return "password"
    name = key
    if key in _VALUE_KEYS:
        name = _first_string(node, _NAME_KEYS) or outer_name or key
        if node.get("sensitive") is True or node.get("Type") == "SecureString":
            outer_name = _ALL_SECRET
    elif key in _DATA_KEYS and node.get("kind") == "Secret":
        return _ALL_SECRET
    elif key == "pass" and _first_string(node, ("user", "username")):
        return "password"
    if outer_name == _ALL_SECRET:
        return f"{name}.secret"
    if outer_name in _COLLECTIONS and not classify(encode(name)):
        return f"{name}.{_COLLECTIONS[outer_name]}"
    return name


def program_of(node: Mapping[Any, Any]) -> str:
    return _first_string(node, _PROGRAM_KEYS)


def column_names(node: Mapping[Any, Any], key: str) -> list[str]:
    """The headings, if the value of `key` is the rows of a query's result."""
    columns = node.get("columns") if key in ("rows", "data", "values") else None
    if not isinstance(columns, list):
        return []
    return [name[-MAX_NAME_LENGTH:] if isinstance(name, str) else "" for name in columns]


def _first_string(node: Mapping[Any, Any], keys: Sequence[str]) -> str:
    for key in keys:
        value = node.get(key)
        if isinstance(value, list) and value:
            value = value[0]
        if isinstance(value, str):
            # It may be read again for each of many items.
            return value[-MAX_NAME_LENGTH:]
    return ""
