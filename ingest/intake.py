"""A web process's part in ingest: authenticate, read the body, hand it to the pool."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from django.conf import settings

from ingest import metrics
from ingest.pipeline import Upload
from ingest.pool.budget import Budget
from ingest.pool.dispatch import Pool
from ingest.receipts import Receipt
from ingest.sources.interface import Hints, Signal
from ingest.sources.registry import source_named
from ingest.storage import event_store
from ingest.store.interface import Filter, StoreUnavailable
from sandwatch.events import MAX_REQUEST_BYTES
from trust.actors import Right
from trust.errors import Refused, Unavailable
from trust.http.inbound import Request
from trust.http.lanes import Lane
from trust.scope import EVERYTHING

MAX_CPU_SECONDS = 30

_lane = Lane("ingest", threads=2)
# A probe that waits for an unreachable store must not hold up senders' tokens.
_probe_lane = Lane("ingest-probe")
_budget = Budget()
_pool: Pool | None = None


@asynccontextmanager
async def service() -> AsyncIterator[Pool]:
    global _pool
    async with Pool.running(settings.INGEST_PROCESSES) as pool:
        _pool = pool
        try:
            yield pool
        finally:
            _pool = None


async def is_ready() -> bool:
    """Whether an ingest process is running and the event store answers."""
    if not (_pool and _pool.children):
        return False
    try:
        await _probe_lane.run(lambda: event_store().page(EVERYTHING, Filter(), limit=1))
    except StoreUnavailable:
        return False
    return True


def content_type(request: Request) -> str:
    return request.headers.get("content-type", "").partition(";")[0].strip().lower()


async def take(request: Request, source: str, signal: Signal | None = None) -> Receipt:
    source_named(source)  # Before the name becomes a label.
    with metrics.DURATION.labels(source).time():
        try:
            receipt = await _take(request, source, signal)
        except Refused as error:
            metrics.REQUESTS.labels(source, error.status).inc()
            raise
    metrics.REQUESTS.labels(source, 200).inc()
    metrics.count_records(source, receipt)
    return receipt


async def _take(request: Request, source: str, signal: Signal | None) -> Receipt:
    actor = await _lane.authorise(request, Right.SEND_EVENTS)
    encoding = request.headers.get("content-encoding", "").strip().lower()
    hints = Hints(content_type(request), signal, settings.OPA_DENY_RULES)
    with _budget.metered(request, actor.label) as metered:
        body = await metered.body(MAX_REQUEST_BYTES)
        metrics.BYTES.labels(source).inc(len(body))
        if _pool is None:
            raise Unavailable("The server is starting or stopping; try again.")
        upload = Upload(actor, source, body, encoding, hints, max_cpu_seconds=MAX_CPU_SECONDS)
        return await _pool.submit(upload)
