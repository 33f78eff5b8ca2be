"""Peak memory while events are downloaded, for a small file and one many times its size.

    python -m bench.download [--events 2000] [--times 20]

It counts what Python allocates between the request and the last chunk.
"""

import argparse
import asyncio
import tracemalloc
from collections.abc import AsyncIterable
from datetime import UTC, datetime, timedelta
from typing import Literal, cast

from bench.install import throwaway_install
from ingest.store.interface import Filter
from sandwatch.events import StoredEvent

_START = datetime(2026, 3, 2, tzinfo=UTC)
_BATCH = 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2000)
    parser.add_argument("--times", type=int, default=20)
    options = parser.parse_args()
    counts = (options.events, options.events * options.times)
    with throwaway_install():
        _store(counts[1])
        for form in ("csv", "ndjson"):
            _download(form, 1)  # The first one loads modules and rules.
            (size, peak), (large_size, large_peak) = (_download(form, count) for count in counts)
            print(
                f"{form}: {large_size / size:.1f} times the file ({large_size / 1e6:.0f} MB) "
                f"took {large_peak / peak:.2f} times the memory ({large_peak / 1e6:.1f} MB)"
            )


def _store(count: int) -> None:
    from ingest.storage import event_store

    for first in range(0, count, _BATCH):
        event_store().write([_event(n) for n in range(first, min(first + _BATCH, count))])


def _event(number: int) -> StoredEvent:
    time = _START + timedelta(seconds=number)
    return StoredEvent(
        id=str(number),
        time=time,
        type="tool_call",
        excerpt="x" * 300,
        received_at=time,
        sender="runner:r-1",
        fleet="default",
        source="native",
    )


def _download(form: Literal["csv", "ndjson"], count: int) -> tuple[int, int]:
    """The size of the file, and the peak of memory."""
    from ingest.downloads import download_events
    from trust.actors import SYSTEM

    async def drain(chunks: AsyncIterable[bytes]) -> int:
        return sum([len(chunk) async for chunk in chunks])

    tracemalloc.start()
    reply = download_events(SYSTEM, Filter(_START, _START + timedelta(seconds=count)), form)
    size = asyncio.run(drain(cast(AsyncIterable[bytes], reply.streaming_content)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return size, peak


if __name__ == "__main__":
    main()
