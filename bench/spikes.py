"""Runs `sandwatch backtest` on labelled series, and scores its pages and tickets.

    python -m bench.spikes FOLDER

FOLDER holds CSV files and `windows.json` as in the Numenta Anomaly Benchmark: for each file's
path, the start and end of each labelled incident.
"""

import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from pathlib import Path

from ingest.detectors.backtest.reading import read_series
from ingest.sources.times import Calendar

# Alerts this close together reach a person as one.
_SAME_PAGE = timedelta(minutes=30)
_ROWS_A_WEEK = 7 * 24 * 12


@dataclass
class Tally:
    caught: int = 0
    false_pages: int = 0

    def add(self, alerts: list[datetime], incidents: list[list[datetime]]) -> None:
        self.caught += sum(any(start <= t <= end for t in alerts) for start, end in incidents)
        false = [t for t in alerts if not any(start <= t <= end for start, end in incidents)]
        self.false_pages += bool(false) + sum(b - a > _SAME_PAGE for a, b in pairwise(false))


def main(folder: Path) -> None:
    tiers = {("page",): Tally(), ("page", "ticket"): Tally()}
    labelled = ordinary_rows = 0
    for name, windows in json.loads((folder / "windows.json").read_text()).items():
        times = [
            row[0].replace(tzinfo=None)
            for row in read_series((folder / name).read_bytes(), Calendar())
        ]
        scored = times[min(len(times) * 15 // 100, 750) :]
        incidents = [[datetime.fromisoformat(text) for text in pair] for pair in windows]
        labelled += len(incidents)
        ordinary_rows += sum(not any(a <= time <= b for a, b in incidents) for time in scored)
        command = [Path(sys.executable).with_name("sandwatch"), "backtest", folder / name, "--json"]
        alerts = json.loads(subprocess.check_output(command))
        for severities, tally in tiers.items():
            fired = [
                datetime.fromisoformat(a["time"]) for a in alerts if a["severity"] in severities
            ]
            tally.add([time for time in fired if time >= scored[0]], incidents)
    for severities, tally in tiers.items():
        weekly = tally.false_pages * _ROWS_A_WEEK / ordinary_rows
        print(
            f"{' or '.join(severities)}: {tally.caught} of {labelled}, "
            f"{weekly:.2f} false a series-week"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
