"""Peak memory of exporting and verifying a pack, against one a tenth the size.

    python -m bench.packs [--events 2000000]

Two installs hold the same week, one with ten times the events. Each command runs in a process of
its own, whose peak resident memory the kernel reports. Exits 1 if a ratio is above 1.5.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

from console.commands.install import opened_install
from console.folders import data_dir
from ingest.store.rows import new_salt, to_row
from ingest.store.sqlite import SqliteEngine
from sandwatch.events import StoredEvent
from sandwatch.evidence.seals import Record

MAX_RATIO = 1.5

_WEEK = timedelta(days=7)
_BATCH = 5000
_SANDWATCH = str(Path(sys.executable).with_name("sandwatch"))


def fill(count: int, start: datetime) -> None:
    """Straight into the table, with no rollups, which takes a fraction of ingest's time."""
    with opened_install():
        from ingest.seals.sealing import note_leaves, seal_pending

        engine, rng = SqliteEngine(data_dir() / "events.sqlite3"), Random(0)
        for first in range(0, count, _BATCH):
            numbers = range(first, min(first + _BATCH, count))
            records = [
                Record(_event(n, start + _WEEK * (n / count), rng), new_salt()) for n in numbers
            ]
            with engine.writing() as db:
                db.insert_events([to_row(each.event, each.salt) for each in records], 0)
            note_leaves((each.event.tenant, each.leaf()) for each in records)
        seal_pending()


def _event(number: int, when: datetime, rng: Random) -> StoredEvent:
    runner = f"r-{number % 10}"
    return StoredEvent(
        id=rng.randbytes(16).hex(),
        time=when,
        received_at=when,
        type="tool_call",
        decision="deny" if rng.random() < 0.03 else "allow",
        tenant=f"tenant-{number % 5}",
        tool=rng.choice(["shell", "python", "search"]),
        session=f"s-{number // 40}",
        excerpt=f"cat reports/{rng.randbytes(24).hex()}.txt",
        runner=runner,
        sender=f"runner:{runner}",
        fleet="default",
        source="native",
    )


def measure(*arguments: object) -> tuple[float, float, str]:
    """Peak memory in the kernel's unit (kB on Linux), seconds, and what it printed."""
    began = time.monotonic()
    with tempfile.TemporaryFile("w+") as output:
        child = subprocess.Popen([_SANDWATCH, *map(str, arguments)], stdout=output, stderr=output)
        _, status, usage = os.wait4(child.pid, 0)
        output.seek(0)
        printed = output.read()
    if status:
        sys.exit(printed)
    return usage.ru_maxrss, time.monotonic() - began, printed


def run(count: int) -> dict[str, float]:
    end, peaks = datetime.now(UTC), {}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["SANDWATCH_DATA_DIR"] = f"{folder}/data"
        # Not in this process, because a child's peak starts from its parent's.
        filler = multiprocessing.get_context("spawn").Process(None, fill, args=(count, end - _WEEK))
        filler.start()
        filler.join()
        pack, period = Path(folder) / "pack.zip", ("--from", end - _WEEK, "--to", end)
        for command in (("export", *period, "--events", "--out", pack), ("verify", pack)):
            peak, seconds, printed = measure(*command)
            peaks[command[0]] = peak
            size = pack.stat().st_size / 1e6
            print(f"{count:>9,} {command[0]}: {peak:,} kB, {seconds:.0f} s, zip of {size:.0f} MB")
        if f" {count:,} match their seals" not in printed:
            sys.exit(f"The pack does not hold every event:\n{printed}")
    return peaks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=2_000_000)
    count = parser.parse_args().events
    os.environ.pop("SANDWATCH_DATABASE_URL", None)
    small, large = run(count // 10), run(count)
    ratios = {name: large[name] / small[name] for name in small}
    for name, ratio in ratios.items():
        print(f"{name}: {ratio:.2f} times the memory for 10 times the events")
    sys.exit(max(ratios.values()) > MAX_RATIO)


if __name__ == "__main__":
    main()
