from ingest.credentials.models import Allowance, Credential, FoldedRevision, Mention, Sighting
from ingest.destinations.models import Destination
from ingest.folds import FoldedBatch, FoldLock
from ingest.mappings.models import FieldMapping
from ingest.seals.models import Amendment, Seal, Unsealed
from ingest.senders.models import Sender
from ingest.streams.models import Stream

__all__ = [
    "Allowance",
    "Amendment",
    "Credential",
    "Destination",
    "FieldMapping",
    "FoldLock",
    "FoldedBatch",
    "FoldedRevision",
    "Mention",
    "Seal",
    "Sender",
    "Sighting",
    "Stream",
    "Unsealed",
]
