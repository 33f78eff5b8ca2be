import json

from ingest.pipeline import Upload, prepare
from ingest.receipts import Report
from ingest.sources.interface import Hints
from sandwatch.redaction import Redactor
from trust.actors import SYSTEM

_KEY = b"k" * 32
_REDACTOR = Redactor(_KEY)


def read(body, source="native", actor=SYSTEM, **hints):
    """The events that a body gives, and the report on it."""
    if not isinstance(body, bytes):
        body = (body if isinstance(body, str) else json.dumps(body, indent=2)).encode()
    report, upload = Report(), Upload(actor, source, body, hints=Hints(**hints))
    return list(prepare(upload, report, _REDACTOR, _KEY)), report


def run(body, source="native", actor=SYSTEM, **hints):
    """The events that a body gives, and its rejections by index."""
    events, report = read(body, source, actor, **hints)
    return events, {bad.index: bad.error for bad in report.rejected}
