"""Runs the simulated fleet: real clients, and the agents that call them."""

import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from random import Random

from django.conf import settings
from django.utils import timezone
from msgspec.structs import replace

from console.demo import board
from console.demo.actions import start_incident
from console.demo.break_glass import play_break_glass
from console.demo.bundles import PROMPT
from console.demo.calls import Call, perform
from console.demo.inbox import on_call_channel
from console.demo.incidents import INCIDENTS
from console.demo.playing import LONGEST_LAG, Play
from console.demo.probes import probe_round
from console.demo.recording import fleet_of
from console.demo.traffic import calls_between
from console.demo.world import RUNNERS, STAGING_RUNNERS
from sandwatch.client import Client
from sandwatch.policy.decision import Verdict
from trust import keys
from trust.actors import SYSTEM
from trust.tokens.actions import NEVER, create_token

TICK_SECONDS = 0.25
# It starts by itself, so that a visitor has something to respond to.
FIRST_INCIDENT = "deny_rate"

Run = Callable[[datetime, Call], Verdict]


def simulate() -> None:
    # No thread of ours outlives the loop: one that is inside the redactor at exit aborts Python.
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    names = RUNNERS + STAGING_RUNNERS
    with ExitStack() as running:
        running.enter_context(on_call_channel())
        threads = running.enter_context(ThreadPoolExecutor(len(names)))
        clients = dict(zip(names, threads.map(_connect, map(_token, names), names), strict=True))
        running.callback(lambda: list(threads.map(Client.close, clients.values())))
        if not board.runs():
            start_incident(SYSTEM, FIRST_INCIDENT)
        for name, client in clients.items():
            perform(client, probe_round(name))
        grant = threads.submit(play_break_glass, [clients[name] for name in RUNNERS], stopping)
        running.callback(grant.result)
        running.callback(stopping.set)
        _keep_calling(partial(_run, clients), stopping)


def _keep_calling(run: Run, stopping: threading.Event) -> None:
    started = last = timezone.now()
    plays: dict[tuple[str, datetime], Play] = {}
    while not stopping.wait(TICK_SECONDS):
        now = timezone.now()
        for time, call in calls_between(max(last, now - LONGEST_LAG), now, started):
            run(time, call)
        last = now
        under_way = {name: each for name, each in board.runs().items() if each.is_under_way}
        for name, posted in under_way.items():
            if (key := (name, posted.started_at)) not in plays:
                plays[key] = Play(INCIDENTS[name], now, Random())
            plays[key].advance(now, run)
            # A visitor may have called it off meanwhile.
            if plays[key].phase != posted.phase and board.runs().get(name) == posted:
                board.post(name, replace(posted, phase=plays[key].phase))


def _run(clients: dict[str, Client], _: datetime, call: Call) -> Verdict:
    clients[call.runner].prompt(PROMPT)
    return perform(clients[call.runner], call)


def _token(runner: str) -> str:
    saved = settings.DATA_DIR / "runners" / f"{runner}.token"
    if not saved.exists():
        saved.parent.mkdir(exist_ok=True)
        _, secret = create_token(SYSTEM, "runner", runner, fleet=fleet_of(runner), days=NEVER)
        saved.write_text(keys.encrypt(secret))
    return keys.decrypt(saved.read_text())


def _connect(token: str, runner: str) -> Client:
    # Every fourth runner plays one behind NAT, which the console cannot call.
    return Client(
        os.environ["SANDWATCH_OWN_URL"],
        token,
        folder=settings.DATA_DIR / "runners" / runner,
        listen=not runner.endswith("4"),
        # Plays a host that applies the bundle's sandbox limits; here there is no sandbox to limit.
        on_bundle=lambda *_: None,
        start_timeout=15,
    )
