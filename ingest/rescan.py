"""Applies today's redaction rules to stored events, a few at a time."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass

from django.db import transaction

from ingest.credentials.folder import fold_credentials
from ingest.credentials.locking import lock_register
from ingest.credentials.models import FoldedRevision
from ingest.rescan_events import RescanFailed, revision_of
from ingest.rescan_records import clean_records, purge_records
from ingest.seals.revising import revise_sealed
from ingest.storage import event_store
from ingest.store.interface import Filter, Revision, StoreUnavailable
from sandwatch.events import StoredEvent
from trust.actors import Actor, Right
from trust.audit.log import record
from trust.redaction import server_redactor

EVENTS_PER_STEP = 200

_ATTEMPTS = 20
_SECONDS_BETWEEN_ATTEMPTS = 0.1


@dataclass
class Counts:
    scanned: int = 0
    changed: int = 0
    findings: int = 0
    # Events left as they were, because a rule raised on them.
    failed: int = 0
    # Events left as they were, because they are not as they were sealed.
    unsealed: int = 0


class Rescan:
    """Safe to interrupt and to repeat. `fold` folds pending events, as the worker does."""

    def __init__(self, actor: Actor, where: Filter, fold: Callable[[], object]) -> None:
        actor.require(Right.ADMINISTER, tenant="")
        self.counts = Counts()
        self._actor, self._where, self._fold = actor, where, fold
        self._store = event_store()
        self._redactor = server_redactor()

    def preview(self, progress: Callable[[Counts], None]) -> None:
        for revisions in self._steps(progress):
            self._count(revisions)

    def run(self, progress: Callable[[Counts], None]) -> None:
        self._record("events.rescan_started")
        try:
            self._fold_findings()  # Those of a run that was cut short.
            for revisions in self._steps(progress):
                self._apply(revisions)
            clean_records(self._redactor)
        except BaseException:
            self._record("events.rescan_stopped", **asdict(self.counts))
            raise
        self._record("events.rescanned", **asdict(self.counts))

    def purge(self) -> bool:
        """Wipe the old text from disk. False if the operator has to."""
        purge_records()
        return self._store.purge()

    def _steps(self, progress: Callable[[Counts], None]) -> Iterator[list[Revision]]:
        scope, cursor = self._actor.scope, None
        while True:
            page = self._store.page(scope, self._where, limit=EVENTS_PER_STEP, cursor=cursor)
            if revisions := [*filter(None, map(self._scan, page.events))]:
                yield revisions
            progress(self.counts)
            if (cursor := page.next_cursor) is None:
                return

    def _scan(self, event: StoredEvent) -> Revision | None:
        self.counts.scanned += 1
        try:
            return revision_of(event, self._redactor)
        except RescanFailed:
            self.counts.failed += 1
            return None

    def _apply(self, revisions: Sequence[Revision]) -> None:
        for attempt in range(1, _ATTEMPTS + 1):
            started = time.monotonic()
            try:
                done, unsealed = revise_sealed(self._actor, revisions)
                break
            except StoreUnavailable:
                if attempt == _ATTEMPTS:
                    raise
                self._fold()
                time.sleep(_SECONDS_BETWEEN_ATTEMPTS)
        self._count(done)
        self.counts.unsealed += unsealed
        self._fold_findings()
        # SQLite does not queue its writers, so ingest needs a gap to get in.
        time.sleep(time.monotonic() - started)

    def _count(self, revisions: Sequence[Revision]) -> None:
        self.counts.changed += len(revisions)
        self.counts.findings += sum(len(revision.findings) for revision in revisions)

    def _fold_findings(self) -> None:
        while steps := self._store.pending_findings(EVENTS_PER_STEP):
            for step in steps:
                with transaction.atomic():
                    lock_register()
                    _, is_new = FoldedRevision.objects.get_or_create(id=step.id)
                    if is_new:
                        fold_credentials(step.events)
            self._store.finish_findings([step.id for step in steps])

    @transaction.atomic
    def _record(self, action: str, **counts: int) -> None:
        span = {"from": self._where.start, "to": self._where.end}
        record(self._actor, action, "stored events", tenant="", **span, **counts)
