"""A web process's part in ingest: authenticate, read the body, hand it to the pool."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta

from django.conf import settings

from ingest import metrics
from ingest.importing import record_import
from ingest.mappings.queries import resolve_source
from ingest.pipeline import Upload
from ingest.pool.dispatch import Pool
from ingest.rates import Rates
from ingest.receipts import Report
from ingest.sources.interface import Hints, Signal
from ingest.sources.mapping import Mapping
from ingest.sources.registry import AUTO, SOURCES
from ingest.sources.times import date_order
from ingest.storage import event_store
from ingest.store.interface import Filter, StoreUnavailable
from ingest.tallying import tally_of_refusal
from sandwatch.events import MAX_REQUEST_BYTES
from trust.actors import Actor, Right
from trust.errors import Forbidden, Invalid, NotFound, Refused, TooLarge, Unavailable, Unsupported
from trust.http.budget import Budget
from trust.http.grouping import Grouped
from trust.http.inbound import Request
from trust.http.lanes import Lane
from trust.scope import EVERYTHING
from trust.tokens.models import Token
from trust.tokens.queries import presented_tokens

MAX_CPU_SECONDS = 30

_BUILT_IN = (*SOURCES, AUTO)
_NOT_SERVING = "The server is starting or stopping; try again."

_lane = Lane("ingest", threads=2)
# What waits for an unreachable store must not hold up senders' tokens.
_probe_lane = Lane("ingest-probe")
_tally_lane = Lane("ingest-tally")
_budget = Budget(
    total_bytes=8 * MAX_REQUEST_BYTES,
    sender_bytes=4 * MAX_REQUEST_BYTES,
    request_bytes=32 * 1024,
    refusal="The server has more events than it can take now; try again.",
)
_rates = Rates()
_pool: Pool | None = None
# A query for each request would cost more than the few events that most of them hold.
_tokens: Grouped[str, Token] | None = None


@asynccontextmanager
async def service() -> AsyncIterator[Pool]:
    global _pool, _tokens
    async with Pool.running(settings.INGEST_PROCESSES) as pool:
        _pool, _tokens = pool, Grouped(_lane, presented_tokens)
        checking = asyncio.create_task(_tokens.run())
        try:
            yield pool
        finally:
            _pool = _tokens = None
            checking.cancel()


async def is_ready() -> bool:
    """Whether an ingest process is running and the event store answers."""
    return bool(_pool and _pool.children) and await _probe_lane.run(store_answers)


def store_answers() -> bool:
    """For the present alone: anyone may ask, and old days have no part in ingest."""
    now = datetime.now(UTC)
    try:
        event_store().page(EVERYTHING, Filter(now - timedelta(seconds=1), now), limit=1)
    except StoreUnavailable:
        return False
    return True


def content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def take(request: Request, name: str, signal: Signal | None = None) -> Report:
    """Take a runner's or a shipper's records."""
    label = _label(name)
    with metrics.DURATION.labels(label).time():
        try:
            actor = await _sender(request)
            _rates.admit(actor)
            report = await _take_or_tally(actor, request, name, signal)
        except Refused as error:
            metrics.REQUESTS.labels(label, error.status).inc()
            raise
    _rates.charge(actor, report)
    metrics.REQUESTS.labels(label, 200).inc()
    metrics.count_records(label, report)
    return report


async def take_file(request: Request, person: Callable[[Request], Actor]) -> Report:
    """Take a file from a person, of whose format the browser's content type says nothing."""
    actor = await _lane.run(person, request)
    actor.require(Right.ADMINISTER)
    report = await _take(actor, request, request.query.get("source") or AUTO, "", None)
    await _lane.run(record_import, actor, report)
    return report


async def _take_or_tally(
    actor: Actor, request: Request, name: str, signal: Signal | None
) -> Report:
    """Some senders never look at the answer, so the Sources page has to tell of a refusal."""
    try:
        return await _take(actor, request, name, content_type(request), signal)
    except (Invalid, NotFound, TooLarge, Unsupported) as refusal:
        tally = tally_of_refusal(actor, "" if isinstance(refusal, NotFound) else name, refusal)
        with suppress(Unavailable):
            await _tally_lane.run(lambda: event_store().add_tallies([tally]))
        raise


async def _take(
    actor: Actor, request: Request, name: str, media: str, signal: Signal | None
) -> Report:
    source: str | Mapping = name
    if name not in _BUILT_IN:
        source = await _lane.run(resolve_source, name)
    if signal and (source if isinstance(source, str) else source.source) != "otlp":
        raise NotFound("This route is for `otlp` and for mappings whose source it is.")
    zone, dates = request.query.get("timezone", ""), date_order(request.query.get("dates", ""))
    hints = Hints(media, signal, settings.OPA_DENY_RULES, zone, dates)
    encoding = request.headers.get("content-encoding", "").strip().lower()
    with _budget.metered(request, actor.label) as metered:
        body = await metered.body(MAX_REQUEST_BYTES)
        metrics.BYTES.labels(_label(name)).inc(len(body))
        if _pool is None:
            raise Unavailable(_NOT_SERVING)
        return await _pool.submit(Upload(actor, source, body, encoding, hints, MAX_CPU_SECONDS))


def _label(name: str) -> str:
    return name if name in _BUILT_IN else "mapping"


async def _sender(request: Request) -> Actor:
    """Proxies log URLs, so a token in one must be good for nothing but sending events."""
    header, in_url = request.headers.get("authorization"), request.query.get("token")
    request.scope["query_string"] = b""  # Should the web server's own access log be on.
    if _tokens is None:
        raise Unavailable(_NOT_SERVING)
    presented = f"Bearer {in_url}" if in_url and not header else header or ""
    actor = (await _tokens.submit(presented)).actor
    if not header and actor.kind != "shipper":
        raise Forbidden("Only a shipper's token may stand in the URL; revoke this one.")
    actor.require(Right.SEND_EVENTS)
    return actor
