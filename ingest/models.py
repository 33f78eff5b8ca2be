from ingest.credentials.models import Allowance, Credential, FoldedRevision, Mention, Sighting
from ingest.folds import FoldedBatch, FoldLock
from ingest.senders.models import Sender

__all__ = [
    "Allowance",
    "Credential",
    "FoldLock",
    "FoldedBatch",
    "FoldedRevision",
    "Mention",
    "Sender",
    "Sighting",
]
