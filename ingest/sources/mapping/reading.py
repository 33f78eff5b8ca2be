"""A mapping from its YAML, or the line that is wrong with it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

import re2

from ingest.sources.fields import PLAIN_FIELDS, read_field
from ingest.sources.interface import BadRecord
from ingest.sources.mapping.rules import JSON, Mapping, Rule
from ingest.sources.registry import SOURCES
from ingest.sources.times import date_order, zone_named
from sandwatch.policy import syntax
from sandwatch.policy.leaks import secrets_in_text
from sandwatch.policy.problems import BundleError
from sandwatch.policy.syntax import Node
from trust.errors import Invalid

# It is read for each request that names it.
MAX_MAPPING_BYTES = 32 * 1024

_KEYS = ("source", "fields", "only", "skip", "timezone", "dates")
_RULE_KEYS = ("from", "match", "values", "value", "default")
_QUIET = re2.Options()
_QUIET.log_errors = False


def read_mapping(name: str, data: bytes | str) -> Mapping:
    if len(data) > MAX_MAPPING_BYTES:
        raise Invalid(f"A mapping has at most {MAX_MAPPING_BYTES:,} characters.")
    try:
        text = syntax.decode(data)
        if leaks := secrets_in_text(text):
            raise BundleError(leaks)
        document = syntax.parse(text)
    except BundleError as error:
        problem = error.problems[0]
        # The syntax is that of bundles, and its reader speaks of them.
        cause = problem.text.replace("bundle", "mapping").replace("name and owner", "`fields`")
        raise Invalid(f"Line {problem.line}: {cause}") from None
    keys = _keys(document, _KEYS)
    source = _text(keys.get("source")).lower() or JSON
    if source not in (JSON, *SOURCES):
        raise _wrong(keys["source"], f"`source` is one of {JSON}, {', '.join(SOURCES)}.")
    given = _keys(keys.get("fields"), sorted(PLAIN_FIELDS))
    fields = {field: _rule(field, node) for field, node in given.items()}
    if source == JSON and not fields.get("time", Rule()).paths:
        raise _wrong(keys.get("fields", document), "Say under `fields` where to find `time`.")
    with _at(keys.get("timezone", document)):
        zone_named(zone := _text(keys.get("timezone")) or "UTC")
    with _at(keys.get("dates", document)):
        dates = date_order(_text(keys.get("dates")).lower())
    only, skip = (_conditions(keys.get(key)) for key in ("only", "skip"))
    return Mapping(name, source, fields, only, skip, zone, dates)


def _rule(field: str, node: Node) -> Rule:
    keys = _keys(node, _RULE_KEYS) if node.kind == "mapping" else {"from": node}
    rule = Rule(
        paths=_texts(keys.get("from")),
        match=_text(keys.get("match")),
        values={key.lower(): _text(to) or None for key, to in _keys(keys.get("values")).items()},
        value=_text(keys.get("value")),
        default=_text(keys.get("default")),
    )
    if (rule.paths and rule.value) or not (rule.paths or rule.value or rule.default):
        raise _wrong(node, f"Give `{field}` either a path or a `value`.")
    if field == "id" and (rule.value or rule.default):
        raise _wrong(node, "A fixed `id` would make different records of one moment count as one.")
    with _at(node):
        for fixed in filter(None, (rule.value, rule.default, *rule.values.values())):
            read_field(field, fixed)
    try:
        re2.compile(rule.match.encode(errors="replace").decode(), _QUIET)
    except re2.error:
        raise _wrong(keys["match"], "`match` is not a regular expression of RE2.") from None
    return rule


def _conditions(node: Node | None) -> dict[str, tuple[str, ...]]:
    return {
        path: tuple(text.lower() for text in _texts(values)) or ("null",)
        for path, values in _keys(node).items()
    }


def _keys(node: Node | None, known: Collection[str] = ()) -> dict[str, Node]:
    if node is None or node.is_null:
        return {}
    if node.kind != "mapping":
        raise _wrong(node, "Write this as `key: value` pairs.")
    keys: dict[str, Node] = {}
    for key, value in node.pairs():
        name = key.text.lower() if known else key.text
        if known and name not in known:
            raise _wrong(key, f"This key is not one of {', '.join(known)}.")
        if name in keys:
            raise _wrong(key, "This key is given twice.")
        keys[name] = value
    return keys


def _text(node: Node | None) -> str:
    if node and not node.is_scalar:
        raise _wrong(node, "Write one value here, in quotes if it has brackets or a colon.")
    return "" if node is None or node.is_null else node.text


def _texts(node: Node | None) -> tuple[str, ...]:
    if node is None:
        return ()
    return tuple(filter(None, map(_text, node.children if node.kind == "list" else [node])))


@contextmanager
def _at(node: Node) -> Iterator[None]:
    try:
        yield
    except (Invalid, BadRecord) as error:
        raise _wrong(node, str(error)) from None


def _wrong(node: Node, cause: str) -> Invalid:
    return Invalid(f"Line {node.line}: {cause}")
