"""Writes the events of several uploads in shared commits."""

from datetime import UTC, datetime

from ingest.pipeline import Upload, prepare
from ingest.receipts import Receipt
from ingest.storage import event_store
from ingest.store.interface import Rejected
from sandwatch.events import StoredEvent
from trust import keys
from trust.redaction import server_redactor

# Bounds memory, and how long other writers wait. A resend after half an upload is harmless.
MAX_COMMIT_EVENTS = 5000


class GroupCommit:
    """No receipt holds until `flush` has returned."""

    def __init__(self) -> None:
        self._waiting: list[tuple[StoredEvent, Receipt]] = []
        self._rejected: list[Rejected] = []

    def add(self, upload: Upload) -> Receipt:
        receipt = Receipt(0, 0, [])
        try:
            for event in prepare(upload, receipt, server_redactor(), keys.event_id_key()):
                self._waiting.append((event, receipt))
                if len(self._waiting) >= MAX_COMMIT_EVENTS:
                    self.flush()
        except Exception:
            self._waiting = [pair for pair in self._waiting if pair[1] is not receipt]
            raise
        if count := receipt.rejected_count:
            tenants = upload.actor.scope.as_list() or []
            tenant = tenants[0] if len(tenants) == 1 else ""
            self._rejected.append(Rejected(datetime.now(UTC), upload.actor.label, tenant, count))
        return receipt

    def flush(self) -> None:
        """Events stay waiting until they are written, so that no failure goes unnoticed."""
        written = event_store().write([event for event, _ in self._waiting])
        for (_, receipt), is_new in zip(self._waiting, written, strict=True):
            receipt.accepted += is_new
            receipt.duplicates += not is_new
        self._waiting.clear()
        if self._rejected:
            event_store().count_rejected(self._rejected)
            self._rejected.clear()
