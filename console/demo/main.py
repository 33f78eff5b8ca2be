"""Runs the simulated fleet: real clients, and the agents that call them."""

import os
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime
from random import Random
from typing import Any

from django.conf import settings
from django.utils import timezone

from console.demo import history, incident
from console.demo.break_glass import play_break_glass
from console.demo.bundles import PROMPT
from console.demo.leaks import leaky_call
from console.demo.policy import stage_policy
from console.demo.probes import keep_probing
from console.demo.reviews import stage_reviews
from console.demo.world import (
    RUNNERS,
    STAGING,
    STAGING_RUNNERS,
    STAGING_SHARE,
    Call,
    calls_per_second,
    ordinary_call,
)
from fleet.toggles.actions import lift_toggle
from fleet.toggles.models import Toggle
from fleet.toggles.queries import list_toggles
from runbooks.alerts.actions import resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from runbooks.leaks.findings import SIGNAL as SECRET_LEAK
from sandwatch.client import Client
from sandwatch.policy.decision import Verdict
from trust import keys
from trust.actors import DEFAULT_FLEET, SYSTEM
from trust.tokens.actions import NEVER, create_token

TICK_SECONDS = 0.05


def simulate() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    pieces = history.missing_pieces(timezone.now())
    stood = [toggle for toggle in list_toggles(SYSTEM, in_force=True) if toggle.reaches_runners]
    # The newest hour comes first, so that the detector knows the usual rate before any trouble.
    _backfill(pieces[:1], stood)
    stage_policy()
    _clear_the_stage()
    with ExitStack() as running:
        names = RUNNERS + STAGING_RUNNERS
        threads = running.enter_context(ThreadPoolExecutor(len(names)))
        clients = dict(zip(names, threads.map(_connect, map(_token, names), names), strict=True))
        running.callback(lambda: list(threads.map(Client.close, clients.values())))
        threading.Thread(target=_fill_the_past, args=[pieces[1:], stood], daemon=True).start()
        threading.Thread(target=keep_probing, args=[clients.values()], daemon=True).start()
        players = [clients[name] for name in RUNNERS]
        threading.Thread(target=play_break_glass, args=[players], daemon=True).start()
        _make_calls(clients)


def _make_calls(clients: dict[str, Client]) -> None:
    random, started, hijacked = Random(), time.monotonic(), True
    while True:
        time.sleep(TICK_SECONDS)
        now = timezone.now()
        if random.random() < calls_per_second(now) * TICK_SECONDS:
            _run(clients, leaky_call(random, now) or ordinary_call(random, now))
        if random.random() < calls_per_second(now) * STAGING_SHARE * TICK_SECONDS:
            _run(clients, ordinary_call(random, now, STAGING_RUNNERS))
        under_way = hijacked and time.monotonic() - started > incident.STARTS_AFTER_SECONDS
        if under_way and random.random() < incident.CALLS_PER_SECOND * TICK_SECONDS:
            # The agents give up once the tool is gone, and only a runner can tell them that.
            hijacked = _run(clients, incident.hijacked_call(random, now)).reason != "tool_disabled"


def _run(clients: dict[str, Client], call: Call) -> Verdict:
    client = clients[call.runner]
    client.prompt(PROMPT)
    fields: dict[str, Any] = {"tool": call.tool, **call.context}
    verdict = client.check(excerpt=call.excerpt, confirmed=call.confirmed or None, **fields)
    if verdict.allowed and (egress := call.effects.get("egress")):
        client.check_egress(**fields, **egress)
    return verdict


def _clear_the_stage() -> None:
    """Undo an earlier run's response, so that the incident can happen again."""
    for toggle in list_toggles(SYSTEM, in_force=True):
        lift_toggle(SYSTEM, toggle.pk, reason="The demo started again.")
    for alert in list_alerts(SYSTEM, status=UNRESOLVED).exclude(signal=SECRET_LEAK):
        resolve(
            SYSTEM, alert.pk, resolution=Alert.Resolution.INCIDENT, note="The demo started again."
        )


def _fill_the_past(pieces: list[tuple[datetime, datetime]], toggles: list[Toggle]) -> None:
    _backfill(pieces, toggles)
    stage_reviews()


def _backfill(pieces: list[tuple[datetime, datetime]], toggles: list[Toggle]) -> None:
    for start, end in pieces:
        history.backfill(start, end, toggles)


def _token(runner: str) -> str:
    saved = settings.DATA_DIR / "runners" / f"{runner}.token"
    if not saved.exists():
        saved.parent.mkdir(exist_ok=True)
        fleet = STAGING if runner in STAGING_RUNNERS else DEFAULT_FLEET
        _, token = create_token(SYSTEM, "runner", runner, fleet=fleet, days=NEVER)
        saved.write_text(keys.encrypt(token))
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
    )
