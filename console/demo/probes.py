"""The simulated runners' boundary probes. They have no sandbox, so none is really run."""

from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from itertools import product
from time import sleep
from typing import Any

from evidence.controls.boundaries import BOUNDARIES
from ingest.detectors.windows import floor
from sandwatch.client import Client
from sandwatch.probes import PASS, ProbeResult

EVERY = timedelta(minutes=15)

ROUND = [
    ProbeResult(
        name=name, result=PASS, inferred=name == "metadata", detail="Simulated."
    ).as_fields()
    for boundary in BOUNDARIES
    for name in boundary.probes
]


def past_probes(runners: Iterable[str], start: datetime, end: datetime) -> Iterator[dict[str, Any]]:
    time = floor(start, EVERY)
    while (time := time + EVERY) <= end:
        yield from (
            {"time": time, "type": "probe", "runner": r, **p} for r in runners for p in ROUND
        )


def keep_probing(clients: Iterable[Client]) -> None:
    while True:
        for client, fields in product(clients, ROUND):
            client.emit("probe", **fields)
        sleep(EVERY.total_seconds())
