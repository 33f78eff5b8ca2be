"""Ingest beside its peers and limits. All sides are warmed up, and then take turns."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from statistics import median

from bench.suite import bare, plain
from bench.suite.bulk import opensearch_side
from bench.suite.plan import Plan
from bench.suite.results import Results, Target, say
from bench.suite.sending import Load, Sent, lasting
from bench.suite.server import data_folder, running

PEERS = ("opensearch", "postgresql", "bare", "plain", "small")

Sides = dict[str, Callable[[], Sent]]

_COMPARISONS = (
    ("Embedded ingest against OpenSearch bulk indexing", "embedded", "opensearch", 1.5),
    ("Ingest against a bare durable insert, SQLite", "embedded", "bare", 0.6),
    ("Ingest against a bare durable insert, PostgreSQL", "postgresql", "bare postgresql", 0.6),
    ("Ingest against DRF, `bulk_create` and stock detect-secrets", "embedded", "plain", 100),
    ("200 runners sending batches of 10, against one sending 1,000", "small", "one sender", 0.8),
    ("The same runners, against batches of 1,000 over eight connections", "small", "embedded", 0.8),
)
_DURABLE = {"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "4GB"}


def measure(plan: Plan, results: Results) -> None:
    sides: Sides = {}
    with ExitStack() as stack:
        for name, start in _starters(plan).items():
            if name not in plan.without:
                say(f"Starting {name}")
                with results.guarding(name):
                    sides |= stack.enter_context(start())
        rounds: dict[str, list[Sent]] = {name: [] for name in sides}
        for _ in range(plan.rounds):
            for name in [name for name in sides if name not in results.failures]:
                with results.guarding(name):
                    rounds[name].append(sent := sides[name]())
                    say(f"{name}: {sent.rate:,.0f} events/s")
                    results.keep("peers", rounds)
        for title, ours, theirs, least in _COMPARISONS:
            if rounds.get(ours) and rounds.get(theirs):
                compare_rates(results, title, rounds[ours], rounds[theirs], least)
        if rounds.get("embedded"):
            results.state("CPU for each event, embedded", _cpu(rounds["embedded"]))


def compare_rates(
    results: Results, title: str, ours: list[Sent], theirs: list[Sent], least: float
) -> None:
    rate, other = (median(each.rate for each in side) for side in (ours, theirs))
    folded, other_folded = (median(each.folded_rate for each in side) for side in (ours, theirs))
    errors = sum(sum(each.errors.values()) for each in (*ours, *theirs))
    detail = (
        f"{rate:,.0f} against {other:,.0f} events/s, {errors or 'no'} errors; "
        f"{folded / other_folded:,.2f}× counting the time until the backlog is folded"
    )
    results.compare(title, rate / other, Target("≥", least), detail, errors=errors)


def _starters(plan: Plan) -> dict[str, Callable[[], AbstractContextManager[Sides]]]:
    return {
        "embedded": partial(_embedded, plan),
        "opensearch": partial(opensearch_side, plan),
        "bare": partial(_bare_sqlite, plan),
        "postgresql": partial(_postgresql, plan),
        "plain": partial(plain.side, plan),
    }


@contextmanager
def _embedded(plan: Plan) -> Iterator[Sides]:
    with data_folder() as folder, running(folder) as server:
        load = Load(server, plan.seed)
        load.large(lasting(plan.seconds / 3))
        sides: Sides = {"embedded": lambda: load.large(lasting(plan.seconds))}
        if "small" not in plan.without:
            sides["one sender"] = lambda: load.large(lasting(plan.seconds), connections=1)
            sides["small"] = lambda: load.small(lasting(plan.seconds))
        yield sides


@contextmanager
def _bare_sqlite(plan: Plan) -> Iterator[Sides]:
    with data_folder() as folder, bare.inserting(f"sqlite:///{folder}/bare", plan) as insert:
        yield {"bare": insert}


@contextmanager
def _postgresql(plan: Plan) -> Iterator[Sides]:
    from tests.support.services import running_postgres

    with (
        running_postgres(**_DURABLE) as postgres,
        data_folder() as folder,
        running(folder, postgres.database()) as server,
        bare.inserting(postgres.database(), plan) as insert,
    ):
        load = Load(server, plan.seed)
        load.large(lasting(plan.seconds / 3))
        yield {"postgresql": lambda: load.large(lasting(plan.seconds)), "bare postgresql": insert}


def _cpu(rounds: list[Sent]) -> str:
    spent = Counter[str]()
    for each in rounds:
        spent.update(each.cpu_seconds)
    events = sum(each.events for each in rounds)
    roles = {"ingest.pool": "ingest processes", "worker": "worker", "web": "web"}
    parts = [f"{name} {spent[role] / events * 1e6:.0f} µs" for role, name in roles.items()]
    return f"{', '.join(parts)}; making and sending it {spent['sender'] / events * 1e6:.0f} µs"
