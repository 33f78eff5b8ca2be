"""Each runner's probes over a period."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from datetime import datetime

from ingest.queries import page_events
from ingest.store.interface import Filter
from sandwatch.probes import FAIL, INCONCLUSIVE, PASS, ProbeResult, Verdict
from trust.actors import Actor

MOST_READ = 10_000
_PAGE = 1000


@dataclass
class Record:
    """One probe on one runner."""

    fleet: str
    runner: str
    name: str
    # Newest first.
    results: list[tuple[datetime, ProbeResult]] = field(default_factory=list)

    @property
    def standing(self) -> ProbeResult:
        """The latest, except that a failure stands until a pass, as it does on the runner."""
        told = next((each for _, each in self.results if each.result != INCONCLUSIVE), None)
        return told if told and told.result == FAIL else self.results[0][1]

    @property
    def last_at(self) -> datetime:
        return self.results[0][0]

    @property
    def counts(self) -> Counter[Verdict]:
        return Counter(each.result for _, each in self.results)


@dataclass(frozen=True)
class Probed:
    # By fleet, runner and name.
    records: list[Record]
    # The time of the oldest event that was read, if there were too many to read them all.
    read_back_to: datetime | None


def worst(results: set[Verdict]) -> Verdict | None:
    return next((each for each in (FAIL, INCONCLUSIVE, PASS) if each in results), None)


def probed(actor: Actor, where: Filter) -> Probed:
    """Results are attributes, which no rollup counts, so this reads the newest events."""
    where = replace(where, equals={**where.equals, "type": ["probe"]})
    found: dict[tuple[str, str, str], list[tuple[datetime, ProbeResult]]] = defaultdict(list)
    cursor = None
    for _ in range(MOST_READ // _PAGE):
        page = page_events(actor, where, limit=_PAGE, cursor=cursor)
        for event in page.events:
            result = ProbeResult.of(event)
            found[event.fleet, event.runner, result.name].append((event.time, result))
        if not (cursor := page.next_cursor):
            break
    records = [Record(*key, found[key]) for key in sorted(found)]
    return Probed(records, page.events[-1].time if cursor else None)
