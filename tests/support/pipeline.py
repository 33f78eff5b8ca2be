import json

from ingest.pipeline import Upload, prepare
from ingest.receipts import Receipt
from ingest.sources.interface import Hints
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM


def run(body, source="native", actor=SYSTEM, **hints):
    """The events that a body gives, and its rejections by index."""
    receipt = Receipt(0, 0, [])
    data = body if isinstance(body, bytes) else json.dumps(body, indent=2).encode()
    upload = Upload(actor, source, data, hints=Hints(**hints))
    events = list(prepare(upload, receipt, Redactor(b"k" * 32), b"k" * 32))
    return events, {bad.index: bad.error for bad in receipt.rejected}
