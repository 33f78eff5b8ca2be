"""Everything in a pack, in the order in which it is written."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from django.utils import timezone

from evidence.packs.frameworks import Pointer, pointers
from evidence.packs.gaps import Gap, gaps
from evidence.packs.models import Pack
from evidence.packs.proofs import write_events, write_log
from evidence.packs.selection import Selection
from evidence.packs.summary import MAX_GAPS, summary_pdf
from evidence.packs.tables.policy import policy_files, policy_tables
from evidence.packs.tables.response import response_tables, review_files
from evidence.packs.tables.roles import Holding, holdings
from evidence.packs.writing import Writer
from ingest.seals.sealing import seal_pending
from ingest.storage import event_store
from ingest.store.interface import total
from runbooks.folding import fold_events
from sandwatch.evidence.manifest import Subject
from trust import keys
from trust.audit.log import current_checkpoint

# Told the stage, and the share that is done.
Report = Callable[[str, float], None]

README = Path(__file__).with_name("README.md")

# A backlog can be too long to wait for. What is left of it is stated as a gap.
_MOST_FOLDS = 60


class _Progress:
    def __init__(self, report: Report) -> None:
        self._report, self.stage, self.rows, self._done = report, "", 1, 0

    def enter(self, stage: str) -> None:
        self.stage = stage
        self.tick(0)

    def tick(self, rows: int) -> None:
        self._done += rows
        self._report(self.stage, 0.05 + 0.9 * min(self._done / self.rows, 1))


def assemble(pack: Pack, path: Path, report: Report) -> dict[str, int]:
    """Write the pack to `path`, and count its gaps by kind."""
    progress, began = _Progress(report), timezone.now()
    _catch_up(progress, began)
    chosen = Selection(pack, began)
    progress.rows += current_checkpoint()[0].size
    if pack.events:
        progress.rows += total(event_store().aggregate(*chosen.events())).events
    with closing(Writer(path, keys.signer("checkpoint"))) as writer:
        writer.add("README.md", README.read_bytes())
        progress.enter("Writing the records")
        roles = _write_records(writer, chosen, progress)
        # Before the events, or the log would tell of later seals that the pack does not list.
        checkpoint, counts = current_checkpoint(), Counter[str]()
        if pack.events:
            progress.enter("Writing the events")
            counts = write_events(writer, chosen, checkpoint[0].size, progress.tick)
        progress.enter("Writing the audit log")
        write_log(writer, chosen, checkpoint, progress.tick)
        progress.enter("Looking for gaps")
        first_gaps, gap_counts = _write_gaps(writer, gaps(chosen, counts), progress)
        rows = {
            Path(file.path).stem: file.rows or 0
            for file in writer.files
            if file.path.startswith("tables/") and file.path.endswith(".ndjson")
        }
        writer.add_table("index", Pointer.__struct_fields__, pointers(rows))
        progress.enter("Signing")
        writer.add(
            "summary.pdf",
            summary_pdf(
                chosen,
                checkpoint=checkpoint[0],
                rows=rows,
                gaps=first_gaps,
                gap_counts=gap_counts,
                roles=roles,
            ),
        )
        writer.sign(
            made_at=checkpoint[0].time,
            made_by=pack.requested_by,
            made_with=f"sandwatch {version('sandwatch')}",
            subject=_subject(chosen),
            gaps=gap_counts,
        )
    return gap_counts


def _catch_up(progress: _Progress, began: datetime) -> None:
    for _ in range(_MOST_FOLDS):
        progress.enter("Sealing the latest events")
        fold_events()
        oldest = (event for batch in event_store().pending_batches(1) for event in batch.events)
        if all(event.received_at >= began for event in oldest):
            break
    seal_pending()


def _write_records(writer: Writer, chosen: Selection, progress: _Progress) -> list[Holding]:
    for tables in (policy_tables, response_tables):
        for table in tables(chosen):
            writer.add_table(*table)
            progress.tick(0)
    for files in (policy_files, review_files):
        for path, content in files(chosen):
            writer.add(path, content)
            progress.tick(0)
    roles = holdings(chosen)
    writer.add_table("roles", Holding.__struct_fields__, roles)
    return roles


def _write_gaps(
    writer: Writer, found: Iterator[Gap], progress: _Progress
) -> tuple[list[Gap], dict[str, int]]:
    first, counts = [], Counter[str]()

    def counted() -> Iterator[Gap]:
        for gap in found:
            counts[gap.kind] += 1
            if counts[gap.kind] <= MAX_GAPS:
                first.append(gap)
            progress.tick(0)
            yield gap

    writer.add_table("gaps", Gap.__struct_fields__, counted())
    return sorted(first, key=lambda gap: list(counts).index(gap.kind)), dict(counts)


def _subject(chosen: Selection) -> Subject:
    pack = chosen.pack
    named = ("kind", "title", "start", "end", "tenant", "references")
    events = ("all" if chosen.is_period else "some") if pack.events else "none"
    fields: dict[str, Any] = {name: getattr(pack, name) for name in named} | {"events": events}
    return Subject(**fields)
