"""Holds a parsed document against the bundle's types, gathering every problem on the way."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

import msgspec
from msgspec import inspect

from sandwatch.policy.bundle import ANY, Bundle
from sandwatch.policy.hosts import parse_rule
from sandwatch.policy.problems import MAX_PROBLEMS, BundleError, Problem
from sandwatch.policy.syntax import Node

MAX_QUOTED = 60

# No leading zero: to some readers of YAML, 010 is eight.
_WHOLE_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]{0,17}))(?:\.0+)?")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_OTHER_WORDS = {"allowed": "allow", "denied": "deny", "blocked": "deny"}
_BUNDLE = inspect.type_info(Bundle)


class _Mistake(Exception):
    """Holds a message and a suggestion."""


def check(document: Node) -> Bundle:
    """Lists come out sorted and hosts normalised, so that equal bundles compare equal."""
    checker = _Checker()
    value = checker.value(document, _BUNDLE, "")
    if checker.problems:
        raise BundleError(checker.problems)
    return msgspec.convert(value, Bundle)


class _Checker:
    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def value(self, node: Node, shape: inspect.Type, field: str) -> Any:
        try:
            return self._value(node, shape, field, {})
        except _Mistake as mistake:
            self._note(node, field, *mistake.args)
            return None

    def _note(self, node: Node, field: str, message: str, suggestion: str) -> None:
        self.problems.append(Problem(node.line, field, message, suggestion))
        if len(self.problems) >= MAX_PROBLEMS:
            raise BundleError(self.problems)

    def _value(self, node: Node, shape: inspect.Type, field: str, hints: dict[str, Any]) -> Any:
        match shape:
            case inspect.Metadata():
                return self._value(node, shape.type, field, hints | (shape.extra or {}))
            case inspect.UnionType():
                # A blank is more likely a forgotten budget than the wish for none.
                if node.is_null and node.text:
                    return None
                return self._value(node, shape.types[0], field, hints)
            case inspect.StructType():
                return self._struct(node, shape, field)
            case inspect.DictType() if "roles" in hints:
                return self._roles(node, shape, field)
            case inspect.DictType():
                return self._mapping(node, shape, field)
            case inspect.VarTupleType():
                return self._list(node, shape.item_type, field)
        if not node.is_scalar:
            raise _Mistake(f"This is a {node.kind}.", "Give a single value.")
        if node.is_null:
            raise _Mistake(
                "The value is missing.", "Give one, or remove the entry if it is optional."
            )
        return _scalar(node, shape, hints)

    def _struct(self, node: Node, shape: inspect.StructType, field: str) -> dict[str, Any]:
        known = {one.name: one for one in shape.fields}
        members, meant = {}, set()
        for key, item in self._entries(node, field, f"Its keys are {', '.join(known)}."):
            inner, name = _within(field, key.text), key.text.lower()
            name = name if name in known else _OTHER_WORDS.get(name, name)
            if name in members:
                self._note(key, inner, "This key is given twice.", f"Merge it into {name}.")
            elif name in known:
                members[name] = self.value(item, known[name].type, inner)
            else:
                self._note(key, inner, "This key is unknown.", _choose(key.text, known))
                meant.update(_closest(key.text, known))
        for name in known.keys() - members.keys() - meant:
            if known[name].required:
                self._note(node, _within(field, name), "This is required.", f"Add {name}.")
        return members

    def _mapping(self, node: Node, shape: inspect.DictType, field: str) -> dict[str, Any]:
        members = {}
        for key, item in self._entries(node, field, "Write name: and then its settings."):
            inner = _within(field, key.text)
            name = self.value(key, shape.key_type, inner)
            members[name] = self.value(item, shape.value_type, inner)
        return members

    def _roles(self, node: Node, shape: inspect.DictType, field: str) -> dict[str, Any]:
        if node.kind != "mapping":
            return {role: [ANY] for role in self._list(node, shape.key_type, field)}
        for role, endpoints in node.pairs():
            if endpoints.is_null or not (endpoints.is_scalar or endpoints.children):
                advice = 'List some, or write ["*"] for all.'
                self._note(role, _within(field, role.text), "This role has no endpoints.", advice)
        return self._mapping(node, shape, field)

    def _list(self, node: Node, shape: inspect.Type, field: str) -> list[str]:
        if node.kind != "list" and not node.is_null:
            example = _quoted(node.text) if node.is_scalar else "one, another"
            raise _Mistake("This must be a list.", f"Write [{example}].")
        items = {self.value(item, shape, f"{field}[{i}]") for i, item in enumerate(node.children)}
        return sorted(items - {None})

    def _entries(self, node: Node, field: str, advice: str) -> Iterable[tuple[Node, Node]]:
        if node.kind != "mapping" and not node.is_null:
            raise _Mistake("This must be a mapping of keys to values.", advice)
        lines: dict[str, int] = {}
        for key, item in node.pairs():
            if not key.is_scalar:
                self._note(key, field, f"A key is a {key.kind}.", "Use a name.")
            elif key.text in lines:
                advice = f"Merge it into the one on line {lines[key.text]}."
                self._note(key, _within(field, key.text), "This key is given twice.", advice)
            else:
                lines[key.text] = key.line
                yield key, item


def _scalar(node: Node, shape: inspect.Type, hints: dict[str, Any]) -> object:
    text = node.text
    match shape:
        case inspect.LiteralType():
            if text.lower() in shape.values:
                return text.lower()
            advice = _choose(text, map(str, shape.values))
            raise _Mistake(f"{_quoted(text)} is not a choice here.", advice)
        case inspect.BoolType():
            if text.lower() in ("true", "false"):
                return text.lower() == "true"
            raise _Mistake(f"{_quoted(text)} is no boolean.", "Write true or false.")
        case inspect.IntType():
            number = _WHOLE_NUMBER.fullmatch(text)
            if not number:
                advice = "Write digits alone, with no unit or leading zero."
                raise _Mistake(f"{_quoted(text)} is not a whole number.", advice)
            if not (shape.ge or 0) <= int(number[1]) <= (shape.le or 0):
                raise _Mistake(f"{text} is out of range.", f"Give {shape.ge} to {shape.le:,}.")
            return int(number[1])
    assert isinstance(shape, inspect.StrType)
    return _string(text, shape, hints)


def _string(text: str, shape: inspect.StrType, hints: dict[str, Any]) -> str:
    if shape.max_length and len(text) > shape.max_length:
        raise _Mistake("This is too long.", f"Keep to {shape.max_length} characters.")
    # Two names that look alike must not differ by what a reviewer cannot see.
    if _UNSTORABLE.search(text) or (hints and not text.isprintable()):
        raise _Mistake(f"{_quoted(text)} holds an invisible character.", "Type it afresh.")
    if shape.pattern and not re.search(shape.pattern, text):
        raise _Mistake(f"{_quoted(text)} is not valid here.", f"Give {hints['is']}.")
    if "host" not in hints:
        return text
    try:
        return str(parse_rule(text))
    except ValueError as error:
        advice = 'Write example.org, example.org:8443 or "*.example.org".'
        raise _Mistake(f"{_quoted(text)} is not valid: {error}.", advice) from None


def _closest(given: str, choices: Iterable[str]) -> list[str]:
    return get_close_matches(given[:MAX_QUOTED].lower(), list(choices), n=1)


def _choose(given: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = _closest(given, choices)
    return f"Did you mean {close[0]}?" if close else f"Use one of {', '.join(choices)}."


def _within(field: str, key: str) -> str:
    name = key if key.isprintable() and 0 < len(key) <= MAX_QUOTED else _quoted(key)
    return f"{field}.{name}" if field else name


def _quoted(text: str) -> str:
    return repr(text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…")
