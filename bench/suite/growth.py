"""What grows with the store: two installs that cover the same week, measured in turns."""

import time
from collections.abc import Callable
from functools import partial
from statistics import median

from bench.suite import inside
from bench.suite.filling import Filler, Week
from bench.suite.pages import Visitor
from bench.suite.peers import compare_rates
from bench.suite.plan import Plan
from bench.suite.results import Results, Target, say
from bench.suite.sending import Load, lasting
from bench.suite.server import Server, data_folder, running
from bench.suite.soak import soak

_SLOWER = Target("≤", 1.5)
_SECONDS_WORTH_REPEATING = 20

# The large install, then the small one.
Pair = tuple[Server, Server]


def measure(plan: Plan, results: Results) -> None:
    tenth = plan.events // 10
    weeks = Week(plan.seed, "first", tenth), Week(plan.seed, "second", plan.events - tenth)
    sizes = f"{plan.events:,} events against {tenth:,}"
    with data_folder() as folder, data_folder() as copy, running(folder) as large:
        soak(large, weeks, copy, plan, results)
        with results.guarding("bytes"):
            _bytes(large, results)
        with results.guarding("breakdown"):
            _breakdown(large, plan, results)
        with running(copy) as small:
            pair, fillers = (large, small), (Filler(large), Filler(small))

            def catch_up() -> None:
                """Bring both up to the present, and let them come to rest."""
                bodies = list(weeks[0].bodies())
                fillers[0].send(iter([*bodies, *weeks[1].bodies()]))
                fillers[1].send(iter(bodies))
                for server in pair:
                    server.await_folding()
                    server.call(inside.forget_lateness)

            catch_up()
            for name, compare in (("pages", _pages), ("detectors", _detectors), ("rate", _rates)):
                with results.guarding(name):
                    catch_up()
                    compare(pair, sizes, plan, results)


def _bytes(server: Server, results: Results) -> None:
    stored, folded, _ = server.call(inside.counts)
    events, control = (
        (server.folder / f"{name}.sqlite3").stat().st_size for name in ("events", "control")
    )
    results.state(
        "Disk for each event",
        f"{events / stored:,.0f} bytes with indexes and rollups, and {control / folded:,.0f} in "
        "the control database for seals and detectors' memory",
    )


def _breakdown(server: Server, plan: Plan, results: Results) -> None:
    end = time.time()
    rolled = [server.call(inside.deny_breakdown, end, raw=False) for _ in range(plan.rounds)]
    slow, answer = server.call(inside.deny_breakdown, end, raw=True)
    if not answer or answer != rolled[0][1]:
        raise RuntimeError("The rollups and the events give different answers.")
    quick = median(seconds for seconds, _ in rolled)
    results.compare(
        "The 7-day deny breakdown, against the same aggregate on raw events",
        slow / quick,
        Target("≥", 50),
        f"{quick * 1000:,.0f} against {slow * 1000:,.0f} ms, with equal answers",
    )


def _pages(pair: Pair, sizes: str, plan: Plan, results: Results) -> None:
    large, small = map(Visitor, pair)
    many, few = large.pages(), small.pages()
    times = {}
    for kind in sorted(many.keys() & few.keys()):
        with results.guarding(f"the page {kind}"):
            times[kind] = _in_turns(
                partial(large.seconds_for, many[kind]), partial(small.seconds_for, few[kind]), plan
            )
            say(f"{kind}: {_milliseconds(times[kind])}")
            results.keep("pages", times)
    ratios = {kind: first / second for kind, (first, second) in times.items()}
    worst_first = sorted(ratios, key=lambda kind: -ratios[kind])
    over = [kind for kind in worst_first if not _SLOWER.is_met(ratios[kind])]
    named = [f"`{kind}` {_milliseconds(times[kind])}" for kind in over or worst_first[:1]]
    slowest = max(times, key=times.__getitem__)
    results.compare(
        f"The worst of {len(times)} pages at {sizes}",
        ratios[worst_first[0]],
        _SLOWER,
        f"Median {median(ratios.values()):.2f}×, {len(over)} over the target: {'; '.join(named)}. "
        f"The slowest is `{slowest}`, {times[slowest][0] * 1000:,.0f} ms",
    )


def _detectors(pair: Pair, sizes: str, plan: Plan, results: Results) -> None:
    large, small = (partial(server.call, inside.detector_pass) for server in pair)
    times = [_in_turns(large, small, plan) for _ in range(2)][-1]  # The first warms up.
    results.compare(
        f"One detector pass at {sizes}", times[0] / times[1], _SLOWER, _milliseconds(times)
    )


def _rates(pair: Pair, sizes: str, plan: Plan, results: Results) -> None:
    loads = [Load(server, plan.seed) for server in pair]
    for load in loads:
        load.large(lasting(plan.seconds / 6))
    rounds = [[load.large(lasting(plan.seconds)) for load in loads] for _ in range(plan.rounds)]
    large, small = map(list, zip(*rounds, strict=True))
    results.keep("rate", {"large": large, "small": small})
    compare_rates(results, f"Ingest, with random ids, at {sizes}", large, small, 0.8)


def _in_turns(
    first: Callable[[], float], second: Callable[[], float], plan: Plan
) -> tuple[float, float]:
    """The quickest of each, as the others met the workers' own runs."""
    pairs = [(first(), second())]
    if sum(pairs[0]) < _SECONDS_WORTH_REPEATING:
        pairs += [(first(), second()) for _ in range(plan.rounds - 1)]
    if sum(map(sum, pairs)) < 1:  # Short times are the noisiest, and the cheapest to repeat.
        pairs += [(first(), second()) for _ in range(plan.rounds)]
    return min(each[0] for each in pairs), min(each[1] for each in pairs)


def _milliseconds(times: tuple[float, float]) -> str:
    return f"{times[0] * 1000:,.0f} against {times[1] * 1000:,.0f} ms"
