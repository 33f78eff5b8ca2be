"""From the click to the last confirmation, while ingest is saturated and while it is idle."""

import time
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from random import Random
from statistics import median
from threading import Event

from bench.rollout import time_click
from bench.rollout_runners import enrolled
from bench.suite import inside
from bench.suite.plan import Plan
from bench.suite.results import Results, Target
from bench.suite.sending import Load, Sent
from bench.suite.server import data_folder, running

_FLEET = "clicked"
_CLICKS_PER_ROUND = 3
# For the polls that the last change woke to be waiting again, and for load to build up.
_SETTLE_SECONDS = (1.2, 2.2)


def measure(plan: Plan, results: Results) -> None:
    times: dict[str, list[float]] = defaultdict(list)
    loads: dict[str, list[Sent]] = defaultdict(list)
    with data_folder() as folder, running(folder) as server:
        token, _ = server.call(inside.person, "responder", ["responder"])
        names = [f"c-{number}" for number in range(plan.runners)]
        tokens = server.call(inside.tokens, "runner", names, _FLEET)
        load, random = Load(server, plan.seed), Random(plan.seed)

        def click() -> float:
            time.sleep(random.uniform(*_SETTLE_SECONDS))
            return server.call(time_click, server.url, token, _FLEET)

        def clicks_during(name: str, flood: Callable[[Callable[[], bool]], Sent]) -> None:
            done = Event()
            with ThreadPoolExecutor(1) as thread:
                sending = thread.submit(flood, lambda: not done.is_set())
                try:
                    times[name] += [click() for _ in range(_CLICKS_PER_ROUND)]
                finally:
                    done.set()
                loads[name].append(sending.result())

        with enrolled(server.url, _FLEET, tokens):
            click()
            for _ in range(plan.rounds):
                times["idle"] += [click() for _ in range(_CLICKS_PER_ROUND)]
                clicks_during("large", load.large)
                clicks_during("small", load.small)
                results.keep("click", {"seconds": times, "load": loads})
    idle = times["idle"]
    for name, sent in loads.items():
        results.compare(
            f"Click to the last of {plan.runners} confirmations under {name} batches, against idle",
            median(times[name]) / median(idle),
            Target("≤", 2),
            f"{median(times[name]) * 1000:,.0f} against {median(idle) * 1000:,.0f} ms; the worst "
            f"of {len(idle)}, {max(times[name]) * 1000:,.0f} against {max(idle) * 1000:,.0f} ms; "
            f"{median(each.rate for each in sent):,.0f} events/s meanwhile",
        )
