from ingest.credentials.models import Allowance, Credential, FoldedRevision, Mention, Sighting
from ingest.destinations.models import Destination
from ingest.folds import FoldedBatch, FoldLock
from ingest.senders.models import Sender
from ingest.streams.models import Stream

__all__ = [
    "Allowance",
    "Credential",
    "Destination",
    "FoldLock",
    "FoldedBatch",
    "FoldedRevision",
    "Mention",
    "Sender",
    "Sighting",
    "Stream",
]
