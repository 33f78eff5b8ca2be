"""What one pass of the detectors costs, as events grow and as series do.

    python -m bench.detection_cost

Each case is a throwaway SQLite install with six hours of events, whose last minute is a spike.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from random import Random
from statistics import median

import time_machine

from bench.install import throwaway_install
from sandwatch.events import StoredEvent

_NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
_MINUTES = 360
_PASSES = 30
# Fleets, and each one's events a minute.
_CASES = ((1, 100), (1, 2000), (10, 100))


def main() -> None:
    print(f"{'fleets':>7} {'events':>9} {'ms of CPU a pass':>17} {'ratio':>6}")
    first = 0.0
    for fleets, pace in _CASES:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            seconds = process.submit(_measure, fleets, pace).result()
        first, events = first or seconds, fleets * pace * _MINUTES
        print(f"{fleets:7} {events:9,} {seconds * 1000:17.1f} {seconds / first:6.2f}")


def _measure(fleets: int, pace: int) -> float:
    with throwaway_install(), time_machine.travel(_NOW, tick=False):
        from ingest.storage import event_store
        from runbooks.detection.running import run_detectors

        random, costs = Random(1), []
        for minute in range(_MINUTES):
            event_store().write(
                [_event(random, f"f-{n}", minute) for n in range(fleets) for _ in range(pace)]
            )
        for _ in range(_PASSES):
            began = time.process_time()
            run_detectors()
            costs.append(time.process_time() - began)
        return median(costs)


def _event(random: Random, fleet: str, minutes_ago: int) -> StoredEvent:
    is_denied = random.random() < (0.02 if minutes_ago else 0.9)
    is_egress = random.random() < 0.2
    return StoredEvent(
        id=f"{random.getrandbits(64):x}",
        time=_NOW - timedelta(minutes=minutes_ago + random.random()),
        received_at=_NOW,
        type="egress" if is_egress else "tool_call",
        decision="deny" if is_denied else "allow",
        reason="not_granted" if is_denied else "",
        tool=random.choice(("search", "python", "shell")),
        role=random.choice(("analyst", "engineer")),
        session=f"s-{random.randrange(1000)}",
        destination="api.example.com:443" if is_egress else "",
        bytes_out=500 if is_egress else None,
        sender="runner:r-1",
        fleet=fleet,
        source="native",
    )


if __name__ == "__main__":
    main()
