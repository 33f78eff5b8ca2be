from ingest.folds import FoldedBatch, FoldLock
from ingest.senders.models import Sender

__all__ = ["FoldLock", "FoldedBatch", "Sender"]
