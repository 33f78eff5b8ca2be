"""The weeks before the demo's first start, played in order with the clock set back.

Everything goes through the real actions, so the audit log, reviews and packs agree about it. It
must run before any other process, or their entries would fall between these.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from zoneinfo import ZoneInfo

import time_machine

from console.demo import responses, reviews
from console.demo.bundles import FIRST, IN_FORCE, SECOND
from console.demo.history import backfill
from console.demo.people import ACCOUNTS, cast
from console.demo.policy import deploy
from console.demo.traffic import LAUNCH
from evidence.packs.actions import request_pack
from evidence.retention.actions import place_hold
from evidence.reviews.periods import week_start
from fleet.states.models import Mode
from runbooks.alerts.queries import list_alerts
from runbooks.silences.actions import start_silence
from runbooks.tuning.actions import add_rule
from trust.actors import Role

Step = Callable[[], object]


def play_the_past(now: datetime) -> None:
    # Two whole weeks, so that one is reviewed and the next is ready for the visitor.
    start = week_start(now - timedelta(minutes=10), 0, ZoneInfo("UTC")) - timedelta(weeks=2)
    with time_machine.travel(start.astimezone(UTC), tick=False) as clock:
        _set_up()
        filled = start
        for time, step in _steps(start, now, clock.shift):
            clock.move_to(time)
            backfill(filled, filled := time, now)
            step()


def _steps(
    start: datetime, now: datetime, wait: Callable[[timedelta], None]
) -> Iterator[tuple[datetime, Step]]:
    def on(day: int, hour: float) -> datetime:
        return start + timedelta(days=day, hours=hour)

    def incident(name: str, note: str) -> Step:
        return partial(responses.weather, name, note, wait)

    yield on(1, 10.3), partial(deploy, FIRST, reason="Start enforcing")
    yield on(3, 14.7), incident("cross_tenant", "The look-up now checks the record's owner.")
    yield on(4, 9.2), responses.dismiss_the_rest
    yield on(7, 0.1), reviews.prepare_reviews
    yield on(7, 10.6), reviews.hold_first_review
    yield on(8, 8.4), incident("injection_repeat", "The filter now drops invisible characters.")
    yield on(8, 15.1), partial(deploy, SECOND)
    yield on(9, 11.8), incident("secret_leak", "Revoked at its issuer; the paste is deleted.")
    yield on(11, 13.5), incident("tool_sequence", "The user's password was reset.")
    yield on(11, 16.2), partial(_hold, start)
    yield on(12, 9.9), responses.dismiss_the_rest
    yield now - LAUNCH - timedelta(minutes=50), responses.dismiss_the_rest
    yield now - LAUNCH - timedelta(minutes=40), partial(deploy, IN_FORCE)
    yield now - LAUNCH, partial(_prepare_for_the_launch, now)
    yield now - LAUNCH, _export_an_incident


def _set_up() -> None:
    for role in ACCOUNTS:
        cast(Role(role))
    deploy(FIRST, Mode.OBSERVE)
    reviews.name_owners()


def _hold(start: datetime) -> None:
    reason = "Counsel is looking into the contracts that were uploaded."
    place_hold(cast(Role.ADMIN), reason=reason, tenant="umbrella", start=start)


def _prepare_for_the_launch(now: datetime) -> None:
    responder = cast(Role.RESPONDER)
    add_rule(
        responder, name="mass-mail", series={"tool": ["send_email"]}, count=60, severity="ticket"
    )
    start_silence(
        responder,
        signal="tool_mix",
        fleet="staging",
        reason="Load tests run in staging during the launch.",
        expires_at=now + timedelta(days=2),
    )


def _export_an_incident() -> None:
    auditor = cast(Role.AUDITOR)
    alert = list_alerts(auditor).filter(signal="tool_sequence", severity="page").latest("id")
    request_pack(auditor, incident=alert.pk, events=True)
