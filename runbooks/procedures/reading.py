"""From a file's bytes to a runbook, or to all that is wrong with it. Needs no install."""

import re
from collections.abc import Sequence
from pathlib import Path

from ingest.detectors.registry import detectors
from runbooks.alerts.signals import SIGNALS
from runbooks.procedures.fields import Fields, items
from runbooks.procedures.reading_steps import read_steps
from runbooks.procedures.runbook import CAUSES, Runbook
from sandwatch.policy import syntax
from sandwatch.policy.bundle import MAX_BUNDLE_BYTES
from sandwatch.policy.problems import MAX_PROBLEMS, BundleError

SUFFIXES = (".yaml", ".yml")
NAME = "[A-Za-z0-9][A-Za-z0-9_-]{0,63}"
# A person's own rule is a detector too, but only an install knows its name.
_RULE = "rule."
_KEYS = ("title", "summary", "signals", "detectors", "causes", "steps")
# The syntax is that of bundles, and its reader speaks of them.
_WORDS = {"bundle": "runbook", "its prompts": "its steps", "name and owner": "title and steps"}


class RunbookError(ValueError):
    """Each problem begins with its file and, if it has one, its line."""

    def __init__(self, problems: Sequence[str]) -> None:
        self.problems = problems
        super().__init__("\n".join(problems))


def files_in(folder: Path) -> list[Path]:
    try:
        found = sorted(folder.iterdir())
    except OSError as error:
        raise RunbookError([f"{folder}: Cannot read this folder: {error.strerror}."]) from None
    return [p for p in found if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]


def read_runbook(path: Path) -> Runbook:
    """It is named after its file."""
    if not re.fullmatch(NAME, path.stem):
        raise RunbookError([f"{path}: Name the file with at most 64 letters, digits, - and _."])
    try:
        with path.open("rb") as file:
            tree = syntax.parse(syntax.decode(file.read(MAX_BUNDLE_BYTES + 1)))
    except OSError as error:
        raise RunbookError([f"{path}: Cannot read this file: {error.strerror}."]) from None
    except BundleError as error:
        [problem] = error.problems
        text = re.sub("|".join(_WORDS), lambda match: _WORDS[match[0]], problem.text)
        raise RunbookError([f"{path}:{problem.line}: {text}"]) from None
    fields = Fields()
    runbook = _runbook(fields, path.stem, tree)
    if problems := sorted(set(fields.problems))[:MAX_PROBLEMS]:
        raise RunbookError([f"{path}:{problem.line}: {problem.text}" for problem in problems])
    return runbook


def _runbook(fields: Fields, name: str, tree: syntax.Node) -> Runbook:
    given = fields.mapping(tree, "", _KEYS, required=("title", "steps"))
    rules = [item.text for item in items(given.get("detectors")) if item.text.startswith(_RULE)]
    return Runbook(
        name=name,
        title=fields.text(given.get("title"), "title"),
        summary=fields.text(given.get("summary"), "summary"),
        signals=fields.choices(given.get("signals"), "signals", SIGNALS),
        detectors=fields.choices(given.get("detectors"), "detectors", [*detectors(), *rules]),
        causes=fields.choices(given.get("causes"), "causes", CAUSES),
        steps=read_steps(fields, given["steps"]) if "steps" in given else (),
    )
