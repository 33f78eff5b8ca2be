"""The days before the demo started, sent through the real pipeline."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from random import Random
from typing import Any

import msgspec

from console.demo.world import calls_per_second, ordinary_call
from ingest.importing import import_events
from ingest.queries import page_events
from ingest.store.interface import Filter
from trust.actors import DEFAULT_FLEET, SYSTEM, Actor

LENGTH = timedelta(days=2)

_PIECE = timedelta(hours=1)
_SHIPPER = Actor("shipper", "demo-history", fleet=DEFAULT_FLEET)


def missing_pieces(now: datetime) -> list[tuple[datetime, datetime]]:
    """The hours since the demo last ran, newest first: charts and detectors need those soonest."""
    latest = page_events(SYSTEM, Filter(end=now), limit=1).events
    start = max([now - LENGTH, *(event.time for event in latest)])
    ends = (now - count * _PIECE for count in range(LENGTH // _PIECE))
    return [(max(start, end - _PIECE), end) for end in ends if end > start]


def backfill(start: datetime, end: datetime) -> None:
    import_events(_SHIPPER, "native", msgspec.json.Encoder().encode_lines(_events(start, end)))


def _events(time: datetime, end: datetime) -> Iterator[dict[str, Any]]:
    random = Random(time.timestamp())
    while (time := time + timedelta(seconds=random.expovariate(calls_per_second(time)))) < end:
        call = ordinary_call(random, time)
        shared = {"time": time, "runner": call.runner, "tool": call.tool, **call.context}
        outcome = {"decision": "deny", "reason": call.denial} if call.denial else {}
        yield {"type": "tool_call", "decision": "allow", "excerpt": call.excerpt} | shared | outcome
        if not call.denial:
            yield from ({"type": kind} | shared | fields for kind, fields in call.effects.items())
