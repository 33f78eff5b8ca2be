"""The soak is also the fill of the large store. On the way, a copy becomes the small one."""

import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from threading import Event

from bench.suite import inside
from bench.suite.filling import Filler, Week
from bench.suite.plan import Plan
from bench.suite.results import Results, Target, say
from bench.suite.sending import lasting
from bench.suite.server import Server, copy_install

_SAMPLES = 240
# Around the tenth of the soak, and before its end.
_SAMPLES_COMPARED = 7


@dataclass(frozen=True)
class _Sample:
    seconds: float
    megabytes: dict[str, float]
    cpu_seconds: dict[str, float]


def soak(
    server: Server, weeks: tuple[Week, Week], copy: Path, plan: Plan, results: Results
) -> None:
    """The first week is a tenth of the events, and the second the rest."""
    filler, seconds, done = Filler(server), plan.soak_minutes * 60, Event()
    going, began = lasting(seconds), time.monotonic()
    with ThreadPoolExecutor(1) as thread:
        watching = thread.submit(_watch, server, seconds, done, results)
        try:
            sent = [filler.send(weeks[0].bodies())]
            copy_install(server.folder, copy)
            # So that a fast machine's fill lasts as long as the soak.
            pace = 0.9 * plan.events / max(seconds - (time.monotonic() - began), 1)
            sent.append(filler.send(weeks[1].bodies(going), pace))
        finally:
            done.set()
        samples, lasted = watching.result(), time.monotonic() - began
    events, (stored, folded, unsealed) = sum(s.events for s in sent), server.call(inside.counts)
    if stored < events:
        raise RuntimeError(f"{events:,} events were acknowledged, and {stored:,} are stored.")
    early, late = (_megabytes(samples, at) for at in (seconds / 10, lasted))
    results.compare(
        f"Memory after a soak of {lasted / 60:.0f} minutes, against after {seconds / 600:g}",
        late / early,
        Target("≤", 1.2),
        f"{late:,.0f} against {early:,.0f} MB",
    )
    errors = sum(sum(each.errors.values()) for each in sent)
    results.state(
        "The soak",
        f"{events:,} events at {events / lasted:,.0f} a second, {errors or 'no'} errors; at its "
        f"end {stored - folded:,} awaited folding and {unsealed:,} their seal",
    )
    _finish(server, filler, weeks[1], stored, plan, results)


def _finish(
    server: Server, filler: Filler, week: Week, soaked: int, plan: Plan, results: Results
) -> None:
    """If much is missing, or the worker is far behind, the rest is stored and not folded."""
    is_short = soaked < 0.98 * plan.events
    if not is_short:
        filler.send(week.bodies())
    if is_short or not server.await_folding(3 * plan.soak_minutes):
        with ThreadPoolExecutor(1) as thread:
            sending = thread.submit(filler.send, week.bodies())
            while not sending.done():
                server.drop_backlog()
                time.sleep(0.2)
            sending.result()
        server.drop_backlog()
    stored, folded, _ = server.call(inside.counts)
    results.state(
        "The large store",
        f"{stored:,} events, all sent through the server, {stored - soaked:,} of them after the "
        f"soak; {stored - folded:,} were left unfolded to save time",
    )


def _watch(server: Server, seconds: float, done: Event, results: Results) -> list[_Sample]:
    samples, began = [], time.monotonic()
    while not done.wait(max(seconds / _SAMPLES, 0.1)):
        samples.append(_Sample(time.monotonic() - began, server.megabytes(), server.cpu_seconds()))
        if len(samples) % (_SAMPLES // 10) == 0:
            stored, folded, _ = server.call(inside.counts)
            memory = sum(samples[-1].megabytes.values())
            say(f"Soak: {stored:,} stored, {stored - folded:,} not yet folded, {memory:,.0f} MB")
            results.keep("soak", samples)
    return samples


def _megabytes(samples: list[_Sample], seconds: float) -> float:
    nearest = sorted(samples, key=lambda sample: abs(sample.seconds - seconds))
    return median(sum(sample.megabytes.values()) for sample in nearest[:_SAMPLES_COMPARED])
