"""The runbooks in a folder. A faulty file is left out and told of, and hides no other."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from runbooks.procedures.reading import RunbookError, files_in, read_runbook
from runbooks.procedures.runbook import Runbook

SHIPPED = Path(__file__).parent / "shipped"


@dataclass
class Shelf:
    runbooks: dict[str, Runbook] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_shelf(path: Path, *, is_folder: bool = True) -> Shelf:
    """A file is read again when it changes, so an edit needs no restart."""
    shelf = Shelf()
    try:
        files = files_in(path) if is_folder else [path]
    except RunbookError as error:
        return Shelf(problems=list(error.problems))
    for file in files:
        found = _read(file, _stamp(file))
        if isinstance(found, RunbookError):
            shelf.problems += found.problems
        elif shelf.runbooks.setdefault(found.name, found) is not found:
            shelf.problems.append(f"{file}: Another file is named {found.name} too. Keep one.")
    return shelf


def _stamp(file: Path) -> tuple[int, ...]:
    try:
        status = file.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size


@lru_cache(maxsize=1024)
def _read(file: Path, stamp: tuple[int, ...]) -> Runbook | RunbookError:
    try:
        return read_runbook(file)
    except RunbookError as error:
        return error
