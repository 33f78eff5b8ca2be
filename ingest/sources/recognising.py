"""Works out whose records a file holds, or says why that cannot be done."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain

from ingest.sources.framing.unwrapping import Found, unwrapped
from ingest.sources.interface import Outcome, Record, Source, attempt
from ingest.sources.registry import SOURCES
from trust.errors import Invalid

_ENOUGH_VOTES = 20
# Audit records may be few and far between in a system's log.
_MAX_RECORDS = 20_000
_MAX_BYTES = 8 * 1024 * 1024
_NOT_TEXT = {
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": "a ZIP archive or a workbook; unpack it, or save it as CSV",
    rb"BZh[1-9]1AY|\xfd7zXZ|\xff\x06\0\0sNaPpY": "compressed with neither gzip nor zstd",
    rb"(?s:.{257})ustar *\0": "a tar archive; unpack it and import the folder",
    rb"%PDF-|PAR1|SQLite format|LPKSHHRH": "not a text file; export it as JSON or CSV",
    rb"\x92[\x92\xd7\xce]": "MessagePack; set Fluent Bit's `format` to `json_lines`",
}
_FALCO_TEXT = re.compile(r"[0-9:.TZ+-]{8,}: (Emergency|Alert|Critical|Error|Warning|Notice|Info)")

_ANY = Source(
    knows=lambda content: any(source.knows(content) for source in SOURCES.values()),
    read=SOURCES["native"].read,
    writes_text=True,
)


def refuse_binary(head: bytes) -> None:
    for signature, what in _NOT_TEXT.items():
        if re.match(signature, head):
            raise Invalid(f"This is {what}.")


def recognise(records: Iterator[Found]) -> tuple[str, Iterator[Found]]:
    """The source that knows most of the first records, and all the records again."""
    votes: Counter[str] = Counter()
    seen: list[Found] = []
    size = 0
    for found in records:
        seen.append(found)
        if isinstance(record := found[1], Record):
            size += len(record.raw)
            if isinstance(name := attempt(_source_of, record), str):
                votes[name] += 1
        if votes.total() == _ENOUGH_VOTES or len(seen) == _MAX_RECORDS or size > _MAX_BYTES:
            break
    if seen and not votes:
        raise Invalid(f"The format is not one that Sandwatch knows. {_why_not(*seen[0])}")
    return max(votes, key=votes.__getitem__, default="native"), chain(seen, records)


def _source_of(record: Record) -> str | None:
    content = unwrapped(record, _ANY).content
    return next((name for name, source in SOURCES.items() if source.knows(content)), None)


def _why_not(line: int, record: Record | Outcome) -> str:
    if not isinstance(record, Record):
        return f"Line {line}: {record}"
    if isinstance(record.content, dict):
        return (
            "It is JSON, but has neither the `time` and `type` of native events nor the keys of "
            "an emitter's records, such as OTLP's `resourceLogs`. A field mapping reads any JSON."
        )
    if _FALCO_TEXT.match(record.content):
        return "It looks like Falco's text output; set `json_output: true`."
    if not record.content.replace("\t", " ").isprintable():
        return "It is not text."
    return (
        "It is text, but neither CSV with the columns `time` and `type` nor the log of Squid, "
        "Envoy, Smokescreen, OpenShell or Linux audit."
    )
