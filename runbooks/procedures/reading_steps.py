"""Reads a runbook's steps: checks, actions and tasks."""

import re
from functools import partial

from fleet.toggles.kinds import KINDS
from ingest.detectors.findings import NEGATION
from ingest.sources.fields import read_field
from ingest.sources.interface import BadRecord
from ingest.store.rows import FIELDS, NUMBER_FIELDS
from runbooks.procedures.fields import Fields, items
from runbooks.procedures.runbook import OWN_EVENTS, Step, Terms
from sandwatch.policy.syntax import Node

MAX_STEPS = 50
_MOST_HOURS = 30 * 24
_LARGEST_NUMBER = 2**53 - 1
_KEYS = ("title", "text", "check", "hours_before", "action")
_FILTERS = ("q", *sorted(FIELDS), *(NEGATION + name for name in sorted(FIELDS)))


def read_steps(fields: Fields, node: Node) -> tuple[Step, ...]:
    if node.kind != "list" or not 0 < len(node.children) <= MAX_STEPS:
        cure = "Begin each with `- title:`."
        fields.complain(node, "steps", f"This is not a list of 1 to {MAX_STEPS} steps.", cure)
        return ()
    steps: list[Step] = []
    for number, child in enumerate(node.children, 1):
        step = _step(fields, child, f"step {number}")
        if step.id and step.id in (earlier.id for earlier in steps):
            fields.complain(
                child, f"step {number}", "An earlier step has this title.", "Reword it."
            )
        steps.append(step)
    return tuple(steps)


def _step(fields: Fields, node: Node, where: str) -> Step:
    given = fields.mapping(node, where, _KEYS, required=["title"])
    title = " ".join(fields.template(given.get("title"), f"{where}, title").split())
    text = fields.template(given.get("text"), f"{where}, text")
    step = partial(Step, id=_id_of(title), title=title, text=text)
    if "check" in given and "action" in given:
        fields.complain(node, where, "It has both a check and an action.", "Make it two steps.")
    hours = given.get("hours_before")
    if "check" in given:
        before = fields.number(hours, f"{where}, hours_before", _MOST_HOURS) if hours else 0
        terms = _check(fields, given["check"], f"{where}, check")
        return step(kind="check", terms=terms, hours_before=before)
    if hours:
        fields.complain(hours, where, "Only a check has `hours_before`.", "Remove it.")
    if "action" in given:
        return step(kind="action", terms=_action(fields, given["action"], f"{where}, action"))
    return step(kind="task")


def _id_of(title: str) -> str:
    return "-".join(re.findall(r"\w+", title.lower())) or title


def _check(fields: Fields, node: Node, where: str) -> Terms:
    if node.text.lower() == OWN_EVENTS:
        return {}
    if not (node.kind == "mapping" and node.children):
        cure = f"Give event fields, as in {{tool: $tool}}, or `{OWN_EVENTS}` for its own events."
        fields.complain(node, where, "This is not a filter.", cure)
        return {}
    terms = {}
    for name, value in fields.mapping(node, where, _FILTERS).items():
        if not items(value) or (name == "q" and len(items(value)) > 1):
            fields.complain(value, where, f"`{name}` has no value, or too many.", "Give one.")
        field = name.removeprefix(NEGATION)
        terms[name] = tuple(_condition(fields, item, where, field) for item in items(value))
    return terms


def _condition(fields: Fields, node: Node, where: str, field: str) -> str:
    text = fields.template(node, where, may_be_empty=True)
    if text and field in NUMBER_FIELDS and text != "0":
        fields.number(node, where, _LARGEST_NUMBER)
    elif text and field in ("type", "decision"):
        try:
            return str(read_field(field, text))
        except BadRecord as error:
            fields.complain(node, where, f"{str(error).rstrip('.')}.", "Correct it.")
    return text


def _action(fields: Fields, node: Node, where: str) -> Terms:
    pairs = node.pairs() if node.kind == "mapping" else ()
    kinds = [value for key, value in pairs if key.text.lower() == "kind"]
    if not kinds:
        cure = "Name one, as in {kind: disable_tool, target: $tool}."
        fields.complain(node, where, "It has no `kind` of toggle.", cure)
    if not (kinds and (kind := fields.keyword(kinds[0], where, kinds[0].text, KINDS))):
        return {}
    spec = KINDS[kind]
    scopes = ("fleet", "tenant", "runner") if spec.reaches_runners else ("tenant",)
    known = ["kind", *(argument.name for argument in spec.arguments), *scopes]
    given = fields.mapping(node, where, known, [a.name for a in spec.arguments if a.required])
    if spec.needs_one_of and not given.keys() & spec.needs_one_of:
        fields.complain(node, where, f"It names no {' or '.join(spec.needs_one_of)}.", "Add one.")
    if "limit" in given:
        fields.number(given["limit"], f"{where}, limit", _LARGEST_NUMBER)
    terms = {}
    for name, value in given.items():
        nodes = (items(value) if name == "roles" else []) or [value]
        terms[name] = tuple(fields.template(each, f"{where}, {name}") for each in nodes)
    return terms | {"kind": (kind,)}
