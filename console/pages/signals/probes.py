"""The Fleet page's grid: runners against probes, each cell a strip of time."""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import groupby

from console.pages.selections import Selection
from ingest.probes import Record, probed, worst
from sandwatch.probes import FAIL, INCONCLUSIVE, PASS, ProbeResult, Verdict

SLOTS = 24
_MOST_RUNNERS = 100
_MOST_PROBES = 8
_URGENCY = {FAIL: 0, INCONCLUSIVE: 1, PASS: 2}


@dataclass(frozen=True)
class Cell:
    standing: ProbeResult
    # The first slot, the number of slots and their worst result, for each run of equal slots.
    strip: list[tuple[int, int, Verdict]]
    # Such as "3 passed, 1 failed".
    summary: str
    url: str


@dataclass(frozen=True)
class Row:
    fleet: str
    runner: str
    last_at: datetime
    # By the grid's names. None where the runner has not run that probe.
    cells: list[tuple[str, Cell | None]]
    url: str


@dataclass(frozen=True)
class Grid:
    names: list[str]
    rows: list[Row]
    failing: int
    # Whether there are more runners or probes than it shows.
    is_cut: bool
    read_back_to: datetime | None


def probe_grid(selection: Selection) -> Grid:
    """As with the list of runners, only a fleet or runner filter hides any."""
    equals, excludes = (
        {name: values for name, values in fields.items() if name in ("fleet", "runner")}
        for fields in (selection.equals, selection.excludes)
    )
    among = replace(selection, equals=equals, excludes=excludes, text="").having(type="probe")
    found = probed(among.actor, among.where)
    # Trouble first, so that none is left out for want of room.
    records = sorted(found.records, key=lambda record: _URGENCY[record.standing.result])
    all_names = list(dict.fromkeys(record.name for record in records))
    names = sorted(all_names[:_MOST_PROBES])
    by_runner: dict[tuple[str, str], dict[str, Record]] = defaultdict(dict)
    for record in records:
        by_runner[record.fleet, record.runner][record.name] = record
    rows = []
    for (fleet, runner), own in list(by_runner.items())[:_MOST_RUNNERS]:
        events = among.having(fleet=fleet, runner=runner)
        cells = [(name, _cell(own[name], events) if name in own else None) for name in names]
        rows.append(Row(fleet, runner, max(r.last_at for r in own.values()), cells, events.url))
    return Grid(
        names=names,
        rows=rows,
        failing=len({(r.fleet, r.runner) for r in records if r.standing.result == FAIL}),
        is_cut=len(all_names) > len(names) or len(by_runner) > len(rows),
        read_back_to=found.read_back_to,
    )


def _cell(record: Record, events: Selection) -> Cell:
    start, end = events.period.start, events.period.end
    seen: dict[int, set[Verdict]] = defaultdict(set)
    for time, each in record.results:
        seen[(time - start) * SLOTS // (end - start)].add(each.result)
    strip = []
    for result, run in groupby(range(SLOTS), lambda slot: worst(seen[slot])):
        if result:
            slots = list(run)
            strip.append((slots[0], len(slots), result))
    return Cell(record.standing, strip, _summary(record.counts), events.searching(record.name).url)


def _summary(counts: Counter[Verdict]) -> str:
    words = {PASS: "passed", FAIL: "failed", INCONCLUSIVE: "inconclusive"}
    return ", ".join(
        f"{counts[result]:,} {word}" for result, word in words.items() if counts[result]
    )
