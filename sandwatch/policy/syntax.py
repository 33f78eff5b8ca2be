"""YAML or JSON as a tree that knows its lines.

Scalars stay text, and the schema later says what each is. So a role called `no` is no boolean and
version `1.10` no number, and a key that is given twice is there twice.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import yaml

from sandwatch.policy.bundle import MAX_BUNDLE_BYTES
from sandwatch.policy.problems import BundleError, unreadable

MAX_DEPTH = 16
MAX_VALUES = 50_000

_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"|[{}\[\]\n]|[^\s{}\[\],:"]+')
# Common causes of a syntax error: what each looks like on its line or one of the two before.
_CAUSES = {
    r"\t": "Use spaces in place of tabs.",
    r"\xa0": "Replace the no-break space with a plain one.",
    r"^```": "Remove the code fence.",
    r"^\s*/[/*]": "Remove the comment; only YAML has them, and they begin with #.",
    r"[\s\[{,]\*": 'Quote a value that begins with a star: "*".',
}


@dataclass
class Node:
    kind: Literal["mapping", "list", "quoted", "plain"]
    line: int
    text: str = ""
    # A mapping's keys and values alternate.
    children: list["Node"] = field(default_factory=list)

    @property
    def is_scalar(self) -> bool:
        return self.kind in ("quoted", "plain")

    @property
    def is_null(self) -> bool:
        return self.kind == "plain" and self.text in ("", "~", "null", "Null", "NULL")

    def pairs(self) -> Iterator[tuple["Node", "Node"]]:
        return zip(self.children[::2], self.children[1::2], strict=True)


def decode(data: bytes | str) -> str:
    """Return the text with no byte order mark, and with line feeds alone."""
    if len(data) > MAX_BUNDLE_BYTES:
        raise unreadable(1, "The bundle is larger than 1 MiB.", "Shorten its prompts.")
    if isinstance(data, bytes):
        encoding = json.detect_encoding(data)
        try:
            data = data.decode(encoding)
        except UnicodeDecodeError as error:
            line = error.object[: error.start].decode(encoding, "replace").count("\n") + 1
            raise unreadable(line, "This is not Unicode text.", "Save it as UTF-8.") from None
    return re.sub(r"\r\n?", "\n", data.lstrip("\ufeff"))


def parse(text: str) -> Node:
    try:
        return _tree(_json_nodes(text))
    except json.JSONDecodeError as error:
        json_error = unreadable(
            error.lineno,
            f"This is not valid JSON ({error.msg.removesuffix(' at').lower()}).",
            f"Check the commas, quotes and brackets up to column {error.colno}.",
        )
    try:
        return _tree(_yaml_nodes(text))
    except yaml.YAMLError as error:
        raise json_error if text.lstrip().startswith("{") else _explained(error, text) from None


def _tree(nodes: Iterator[Node | None]) -> Node:
    """None closes a mapping or a list."""
    documents = Node("list", 1)
    path = [documents]
    count = 0
    for node in nodes:
        if node is None:
            path.pop()
            continue
        count += 1
        if len(path) > MAX_DEPTH or count > MAX_VALUES:
            limits = f"Keep to {MAX_DEPTH} levels and {MAX_VALUES:,} values."
            raise unreadable(node.line, "The bundle is too deep or too long.", limits)
        path[-1].children.append(node)
        if not node.is_scalar:
            path.append(node)
    found = [document for document in documents.children if not document.is_null]
    if not found:
        raise unreadable(1, "The bundle is empty.", "Begin with name and owner.")
    if len(found) > 1:
        raise unreadable(found[1].line, "A second document begins.", "Keep one bundle a file.")
    return found[0]


def _json_nodes(text: str) -> Iterator[Node | None]:
    """YAML is almost a superset of JSON, but misreads its tabs and its escaped emoji."""
    try:
        json.loads(text, parse_int=str)
    except RecursionError:
        raise json.JSONDecodeError("Nested too deeply", text, 0) from None
    line = 1
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("{", "["):
            yield Node("mapping" if token == "{" else "list", line)
        elif token in ("}", "]"):
            yield None
        elif token.startswith('"'):
            yield Node("quoted", line, json.loads(token))
        else:
            yield Node("plain", line, token)


def _yaml_nodes(text: str) -> Iterator[Node | None]:
    for event in yaml.parse(text, Loader=yaml.SafeLoader):
        line = event.start_mark.line + 1 if event.start_mark else 1
        is_merge = isinstance(event, yaml.ScalarEvent) and event.value == "<<" and not event.style
        if is_merge or getattr(event, "anchor", None) or getattr(event, "tag", None):
            raise unreadable(
                line,
                "Anchors, aliases, merges and tags are not allowed.",
                "Write the value out, and quote one that begins with *, & or !.",
            )
        if isinstance(event, yaml.ScalarEvent):
            yield Node("quoted" if event.style else "plain", line, event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            yield Node("mapping" if isinstance(event, yaml.MappingStartEvent) else "list", line)
        elif isinstance(event, yaml.CollectionEndEvent):
            yield None


def _explained(error: yaml.YAMLError, text: str) -> BundleError:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        line = text.count("\n", 0, getattr(error, "position", 0)) + 1
        return unreadable(line, "There is a control character here.", "Remove it.")
    mark = error.problem_mark
    start = (error.context_mark or mark).line + 1
    suggestion = f"Check the indentation, colons, quotes and brackets from line {start} on."
    nearby = reversed(text.split("\n")[: mark.line + 1][-3:])
    causes = (cure for line in nearby for sign, cure in _CAUSES.items() if re.search(sign, line))
    message = f"This is not valid YAML ({error.problem})."
    return unreadable(mark.line + 1, message, next(causes, suggestion))
