"""Reads the values of a runbook's tree, and gathers what is wrong with them."""

from collections.abc import Collection
from difflib import get_close_matches

from runbooks.procedures.runbook import VALUES, placeholders
from sandwatch.policy.problems import Problem
from sandwatch.policy.syntax import Node


class Fields:
    def __init__(self) -> None:
        self.problems: list[Problem] = []

    def complain(self, node: Node, field: str, message: str, suggestion: str) -> None:
        self.problems.append(Problem(node.line, field, message, suggestion))

    def mapping(
        self, node: Node, field: str, known: Collection[str], required: Collection[str] = ()
    ) -> dict[str, Node]:
        if node.kind != "mapping":
            self.complain(node, field, "This is not a mapping.", "Write `name: value` lines.")
            return {}
        found: dict[str, Node] = {}
        for key, value in node.pairs():
            if (name := self.keyword(key, field, key.text, known)) in found:
                self.complain(key, field, f"`{name}` is given twice.", "Keep one.")
            elif name:
                found[name] = value
        for name in set(required) - found.keys():
            self.complain(node, field, f"`{name}` is missing.", "Add it.")
        return found

    def keyword(self, node: Node, field: str, word: str, known: Collection[str]) -> str:
        """The known word that it is in any letter case, or else nothing."""
        for spelling in (word, word.lower()):
            if spelling in known:
                return spelling
        near = get_close_matches(word.lower(), known, n=1)
        cure = f"Did you mean `{near[0]}`?" if near else f"Use one of {', '.join(known)}."
        self.complain(node, field, f"`{word}` is not known here.", cure)
        return ""

    def text(self, node: Node | None, field: str, *, may_be_empty: bool = False) -> str:
        if node is None:
            return ""
        if not node.is_scalar:
            self.complain(node, field, "This is not text.", "Quote it, or begin a block with |.")
        elif node.is_null or not (node.text.strip() or may_be_empty):
            self.complain(node, field, "This is empty.", "Give a value, or remove the line.")
        elif any(c == "\x00" or "\ud800" <= c <= "\udfff" for c in node.text):
            self.complain(node, field, "This holds a NUL or half a character.", "Remove it.")
        else:
            return node.text.strip()
        return ""

    def template(self, node: Node | None, field: str, *, may_be_empty: bool = False) -> str:
        """Text in which `$name` stands for one of the alert's values."""
        text = self.text(node, field, may_be_empty=may_be_empty)
        for name in placeholders(text):
            if node and name not in VALUES:
                cure = f"Use one of ${', $'.join(VALUES)}; write $$ for a dollar sign."
                self.complain(node, field, f"An alert has no ${name}.", cure)
        return text

    def choices(self, node: Node | None, field: str, known: Collection[str]) -> tuple[str, ...]:
        words = ((item, self.text(item, field)) for item in items(node))
        return tuple(filter(None, (self.keyword(item, field, w, known) for item, w in words if w)))

    def number(self, node: Node, field: str, largest: int) -> int:
        text = node.text
        if text.isascii() and text.isdecimal() and len(text) < 19 and 0 < int(text) <= largest:
            return int(text)
        cure = f"Write one from 1 to {largest:,}, in digits alone."
        self.complain(node, field, "This is not a whole number in range.", cure)
        return 0


def items(node: Node | None) -> list[Node]:
    """One value may stand for a list of one."""
    if node is None:
        return []
    return node.children if node.kind == "list" else [node]
