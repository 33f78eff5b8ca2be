"""Writes the events of several uploads in shared commits."""

from ingest.pipeline import Upload, prepare
from ingest.receipts import Report
from ingest.storage import event_store
from ingest.store.interface import Tally
from ingest.tallying import tallies_of
from sandwatch.events import StoredEvent
from trust import keys
from trust.actors import Actor
from trust.redaction import server_redactor

# Bounds memory, and how long other writers wait. A resend after half an upload is harmless.
MAX_COMMIT_EVENTS = 5000


class GroupCommit:
    """No report holds until `flush` has returned."""

    def __init__(self) -> None:
        self._waiting: list[tuple[StoredEvent, Report]] = []
        self._tallies: list[Tally] = []

    def add(self, upload: Upload) -> Report:
        report = Report()
        try:
            for event in prepare(upload, report, server_redactor(), keys.event_id_key()):
                self.keep(event, report)
        except Exception:
            self._waiting = [pair for pair in self._waiting if pair[1] is not report]
            raise
        self.tally(upload.actor, report)
        return report

    def tally(self, actor: Actor, report: Report) -> None:
        self._tallies += tallies_of(actor, report)

    def keep(self, event: StoredEvent, report: Report) -> None:
        self._waiting.append((event, report))
        if len(self._waiting) >= MAX_COMMIT_EVENTS:
            self.flush()

    def flush(self) -> None:
        """Events stay waiting until they are written, so that no failure goes unnoticed."""
        written = event_store().write([event for event, _ in self._waiting])
        for (_, report), is_new in zip(self._waiting, written, strict=True):
            report.accepted += is_new
            report.duplicates += not is_new
        self._waiting.clear()
        if self._tallies:
            event_store().add_tallies(self._tallies)
            self._tallies.clear()
