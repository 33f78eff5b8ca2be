"""From the bytes of a file or a request to one outcome for each record, in bounded memory."""

from collections.abc import Iterable, Iterator

from ingest.sources import native, otlp
from ingest.sources.chatter import is_chatter
from ingest.sources.decoding import check_limits
from ingest.sources.framing.splitting import Piece, split_records
from ingest.sources.framing.tables import Row, find_header, rows_in
from ingest.sources.framing.text import as_utf8, peek
from ingest.sources.framing.unwrapping import Found, records_in, unwrapped
from ingest.sources.interface import (
    BadRecord,
    Context,
    Entry,
    Hints,
    Outcome,
    Parsed,
    Record,
    Skipped,
    attempt,
)
from ingest.sources.mapping import JSON, Mapping
from ingest.sources.recognising import recognise, refuse_binary
from ingest.sources.registry import AUTO, source_named
from ingest.sources.times import Calendar
from sandwatch.events import Event
from trust.errors import Invalid


class Reading:
    """Raises `Invalid` only if the data as a whole cannot be taken apart."""

    def __init__(self, wanted: str | Mapping, chunks: Iterable[bytes], hints: Hints) -> None:
        mapping = self._mapping = wanted if isinstance(wanted, Mapping) else None
        self.calendar = Calendar(
            hints.timezone or (mapping.timezone if mapping else ""),
            hints.dates or (mapping.dates if mapping else None),
        )
        # The source whose format it is, which `auto` has become once the records are found.
        self.format = wanted if isinstance(wanted, str) else wanted.source
        self._records = self._find(chunks, Context(hints, self.calendar))
        is_own = mapping and self.format == JSON
        self._source = mapping.as_source() if mapping and is_own else source_named(self.format)
        self.name = mapping.name if mapping else self.format

    def __iter__(self) -> Iterator[tuple[int, Outcome]]:
        """Each outcome comes with the line on which its record starts."""
        entries, revise = self._entries(), self._source.revise
        for line, record, outcome in revise(entries) if revise else entries:
            if self._mapping and self.format != JSON and record and isinstance(outcome, Parsed):
                yield line, attempt(self._mapping.amend, record, outcome)
            else:
                yield line, outcome

    def _entries(self) -> Iterator[Entry]:
        for line, found in self._records:
            record = attempt(unwrapped, found, self._source) if isinstance(found, Record) else found
            if not isinstance(record, Record):
                self._refuse_broken_request(record)
                yield Entry(line, None, record)
                continue
            for outcome in self._outcomes(record):
                yield Entry(line, record, outcome)

    def _find(self, chunks: Iterable[bytes], context: Context) -> Iterator[Found | Row]:
        self._is_otlp_request = context.hints.otlp_signal is not None
        head, chunks = peek(chunks)
        if self.format in (AUTO, "otlp") and otlp.is_protobuf(head, context.hints):
            self.format = "otlp"
            return otlp.protobuf_records(chunks, context)
        refuse_binary(head)
        head, chunks = peek(as_utf8(chunks))
        if self.format in (AUTO, "native") and (header := find_header(head)):
            self.format = "native"
            return rows_in(chunks, header, context)
        pieces = split_records(chunks)
        if self.format == "native" and not self._mapping:
            return records_in(map(self._read_if_exact, pieces), context)
        records = records_in(pieces, context)
        if self.format == AUTO:
            self.format, records = recognise(records)
        return records

    def _read_if_exact(self, piece: Piece) -> tuple[int, bytes | Outcome]:
        line, raw = piece
        if isinstance(raw, bytes) and (event := native.read_exact(raw, self.calendar)):
            return line, Parsed(event, raw)
        return piece

    def _outcomes(self, record: Record) -> Iterable[Outcome]:
        result = attempt(self._read, record)
        if isinstance(result, Event):
            return [Parsed(result, record.raw)]
        if isinstance(result, Skipped | BadRecord):
            self._refuse_broken_request(result)
            return [result]
        return result

    def _read(self, record: Record) -> Event | Skipped | Iterator[Outcome]:
        content = record.content
        # Native events come from no program's log, so whatever else is among them is a fault.
        may_chatter = self.format != "native" and not self._is_otlp_request
        if may_chatter and is_chatter(content) and not self._source.knows(content):
            return Skipped("A line of the emitter's own log.")
        if self.format != "otlp":  # Whose limits apply to each record within a request.
            check_limits(record)
        return self._source.read(record)

    def _refuse_broken_request(self, outcome: Outcome) -> None:
        if self._is_otlp_request and isinstance(outcome, BadRecord):
            raise Invalid(f"This is not an OTLP request in JSON. {outcome}")
