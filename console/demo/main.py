"""Runs the simulated fleet: a dozen real clients, and the agents that call them."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from random import Random
from typing import cast

from django.conf import settings
from django.utils import timezone

from console.demo import history, incident
from console.demo.world import RUNNERS, Call, calls_per_second, ordinary_call
from fleet.toggles.actions import lift_toggle
from fleet.toggles.queries import list_toggles
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from sandwatch.client import Client
from sandwatch.events import EventType
from sandwatch.policy.decision import Verdict
from trust import keys
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

TICK_SECONDS = 0.05


def simulate() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    _clear_the_stage()
    pieces = history.missing_pieces(timezone.now())
    # The newest hour comes first, so that the detector knows the usual rate before any trouble.
    _backfill(pieces[:1])
    with ExitStack() as running:
        threads = running.enter_context(ThreadPoolExecutor(len(RUNNERS)))
        clients = dict(
            zip(RUNNERS, threads.map(_connect, map(_token, RUNNERS), RUNNERS), strict=True)
        )
        running.callback(lambda: list(threads.map(Client.close, clients.values())))
        threading.Thread(target=_backfill, args=[pieces[1:]], daemon=True).start()
        _make_calls(clients)


def _make_calls(clients: dict[str, Client]) -> None:
    random, started, hijacked = Random(), time.monotonic(), True
    while True:
        time.sleep(TICK_SECONDS)
        now = timezone.now()
        if random.random() < calls_per_second(now) * TICK_SECONDS:
            _run(clients, ordinary_call(random, now))
        under_way = hijacked and time.monotonic() - started > incident.STARTS_AFTER_SECONDS
        if under_way and random.random() < incident.CALLS_PER_SECOND * TICK_SECONDS:
            # The agents give up once the tool is gone, and only a runner can tell them that.
            hijacked = _run(clients, incident.hijacked_call(random, now)).reason != "tool_disabled"


def _run(clients: dict[str, Client], call: Call) -> Verdict:
    client = clients[call.runner]
    verdict = client.check(call.tool, host_denial=call.denial, excerpt=call.excerpt, **call.context)
    if verdict.allowed:
        for kind, fields in call.effects.items():
            client.emit(cast(EventType, kind), tool=call.tool, **call.context, **fields)
    return verdict


def _clear_the_stage() -> None:
    """Undo an earlier run's response, so that the incident can happen again."""
    for toggle in list_toggles(SYSTEM, in_force=True):
        lift_toggle(SYSTEM, toggle.pk, reason="The demo started again.")
    for alert in list_alerts(SYSTEM, status=UNRESOLVED):
        resolve(
            SYSTEM, alert.pk, resolution=Alert.Resolution.INCIDENT, note="The demo started again."
        )


def _backfill(pieces: list[tuple[datetime, datetime]]) -> None:
    for start, end in pieces:
        history.backfill(start, end)


def _token(runner: str) -> str:
    saved = settings.DATA_DIR / "runners" / f"{runner}.token"
    if not saved.exists():
        saved.parent.mkdir(exist_ok=True)
        saved.write_text(keys.encrypt(create_token(SYSTEM, "runner", runner)[1]))
    return keys.decrypt(saved.read_text())


def _connect(token: str, runner: str) -> Client:
    # Every fourth runner plays one behind NAT, which the console cannot call.
    return Client(
        os.environ["SANDWATCH_OWN_URL"],
        token,
        folder=settings.DATA_DIR / "runners" / runner,
        listen=not runner.endswith("4"),
    )
