"""Who has been sending events."""

from ingest.senders.folder import fold_senders
from ingest.senders.queries import SenderSummary, list_senders

__all__ = ["SenderSummary", "fold_senders", "list_senders"]
