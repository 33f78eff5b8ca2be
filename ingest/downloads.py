"""All the events that match a filter, as a file that is written while it is sent."""

from collections.abc import AsyncIterator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Literal

import msgspec
from asgiref.sync import sync_to_async
from django.db import transaction
from django.http import StreamingHttpResponse
from django.utils import timezone

from ingest.queries import page_events
from ingest.store.interface import Filter, Page
from sandwatch.events import StoredEvent
from trust.actors import Actor
from trust.audit.log import record
from trust.redaction import server_redactor
from trust.spreadsheets import BYTE_ORDER_MARK, csv_rows

Form = Literal["csv", "ndjson"]

_CONTENT_TYPES = {"csv": "text/csv; charset=utf-8", "ndjson": "application/x-ndjson"}
_COLUMNS = StoredEvent.__struct_fields__
_PAGE_SIZE = 500
# However many downloads run, they share one thread, and leave the others to toggles.
_lane = ThreadPoolExecutor(1, thread_name_prefix="download")


def download_events(actor: Actor, where: Filter, form: Form) -> StreamingHttpResponse:
    """Newest first. A fault on the way breaks the connection, so a short file never looks whole."""
    first = page_events(actor, where, limit=_PAGE_SIZE)
    tenants = sorted(actor.scope.tenants or ())
    with transaction.atomic():
        tenant = tenants[0] if len(tenants) == 1 else ""
        record(actor, "events.downloaded", form, tenant=tenant, filter=_described(where))
    name = f"events-{timezone.now():%Y%m%dT%H%M%SZ}.{form}"
    return StreamingHttpResponse(
        _in_lane(_chunks(actor, where, first, form)),
        content_type=_CONTENT_TYPES[form],
        headers={"Content-Disposition": f'attachment; filename="{name}"'},
    )


def heading_of(form: Form) -> bytes:
    return BYTE_ORDER_MARK + csv_rows([_COLUMNS]) if form == "csv" else b""


def lines_of(events: Sequence[StoredEvent], form: Form) -> bytes:
    if form == "csv":
        return csv_rows(map(msgspec.structs.astuple, events))
    return msgspec.json.Encoder().encode_lines(events)


def _chunks(actor: Actor, where: Filter, page: Page, form: Form) -> Iterator[bytes]:
    yield heading_of(form) + lines_of(page.events, form)
    while page.next_cursor:
        page = page_events(actor, where, limit=_PAGE_SIZE, cursor=page.next_cursor)
        yield lines_of(page.events, form)


async def _in_lane(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    """Django would gather a plain iterator in memory before sending any of it."""
    take = sync_to_async(lambda: next(chunks, None), thread_sensitive=False, executor=_lane)
    while (chunk := await take()) is not None:
        yield chunk


def _described(where: Filter) -> str:
    """People search for credentials too."""
    parts = {name: value for name, value in vars(where).items() if value}
    return server_redactor().redact_text(msgspec.json.encode(parts).decode())[0]
