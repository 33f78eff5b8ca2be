"""What `sandwatch import` shows while it works, and when it has done."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, TextIO

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeRemainingColumn

from ingest.receipts import Report
from sandwatch.plurals import counted


@contextmanager
def progress_bar(path: Path | None, quiet: bool) -> Iterator[IO[bytes]]:
    """The file, or else stdin, with a bar on stderr if that is a terminal."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn()
    # Events that are printed to the same terminal would tear the bar.
    is_shown = sys.stderr.isatty() and not (quiet and sys.stdout.isatty())
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
        if not is_shown:
            yield file
            return
        bar = Progress(
            *columns,
            TimeRemainingColumn(),
            console=Console(stderr=True),
            transient=True,
            redirect_stdout=False,
        )
        task = stack.enter_context(bar).add_task(_printable(path.name if path else "stdin"))
        size = path.stat().st_size if path else 0
        watched = bar.wrap_file(file, total=size, task_id=task)
        if not size:
            bar.tasks[0].total = None  # A pipe's end is not known.
        yield watched


class Summary:
    def __init__(self, output: TextIO) -> None:
        self._output = output
        self._counts: Counter[str] = Counter()
        self._unread = 0

    @property
    def has_faults(self) -> bool:
        return bool(self._unread or self._counts["rejected"])

    def add(self, name: str, report: Report, cause: str) -> None:
        """`cause` says why the file could not be read to its end."""
        name = _printable(name)
        details = [f"Read as {report.source}."] if report.source else []
        details += map(str, report.rejected)
        if report.unlisted:
            details += [f"{n:,} rejected in all: {why}" for why, n in report.rejected_for.items()]
        details += [f"{n:,} skipped: {why}" for why, n in report.skipped_for.items()]
        for detail in filter(None, [*details, cause]):
            print(f"{name}: {detail}", file=sys.stderr)
        for note in report.notes:
            print(f"{name}: {note}", file=self._output)
        self._unread += bool(cause)
        self._counts.update(
            accepted=report.accepted,
            duplicate=report.duplicates,
            skipped=report.skipped,
            rejected=report.rejected_count,
        )

    def finish(self) -> None:
        line = ", ".join(f"{count:,} {outcome}" for outcome, count in self._counts.items())
        if self._unread:
            line += f"; {counted(self._unread, 'file')} not read in full"
        print(line, file=self._output)


def _printable(name: str) -> str:
    """A sandbox may have named the file."""
    return name if name.isprintable() else ascii(name)
