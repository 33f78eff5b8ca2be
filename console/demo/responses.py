"""Incidents of the past weeks, and how the responder dealt with them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime, timedelta
from random import Random

from django.utils import timezone

from console.demo.calls import Call
from console.demo.history import take_in
from console.demo.incidents import INCIDENTS
from console.demo.people import cast
from console.demo.playing import Play
from console.demo.recording import Recording
from console.demo.traffic import PILOT_RUNNERS
from fleet.reviews.actions import review_exception
from fleet.reviews.queries import list_exceptions
from fleet.toggles.actions import lift_toggle
from ingest.credentials.actions import set_state
from ingest.credentials.models import Credential
from runbooks.alerts.actions import acknowledge, contain, resolve
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import UNRESOLVED, list_alerts
from runbooks.leaks.queries import credentials_of
from sandwatch.policy.decision import Verdict
from trust.actors import Role

_LENGTH = timedelta(seconds=10)


def weather(name: str, note: str, wait: Callable[[timedelta], None]) -> None:
    """From its first call to the review of the lifted toggle. `wait` moves the clock."""
    responder, random, recording = cast(Role.RESPONDER), Random(timezone.now().day), Recording()

    def on_a_pilot_runner(time: datetime, call: Call) -> Verdict:
        return recording.run(time, replace(call, runner=PILOT_RUNNERS[0]))

    play = Play(INCIDENTS[name], timezone.now(), random)
    wait(_LENGTH)
    play.advance(timezone.now(), on_a_pilot_runner)
    take_in(recording)
    alert = list_alerts(responder, status=UNRESOLVED).filter(signal=name).latest("id")
    wait(timedelta(seconds=random.randrange(60, 300)))
    acknowledge(responder, alert.pk)
    wait(timedelta(seconds=random.randrange(40, 200)))
    toggle = contain(responder, alert.pk, confirmed=True)[0] if alert.suggested_toggle else None
    wait(timedelta(minutes=random.randrange(20, 50)))
    for credential in credentials_of(responder, alert):
        set_state(responder, credential.fingerprint, Credential.State.ROTATED, note=note)
    resolve(responder, alert.pk, resolution=Alert.Resolution.INCIDENT, note=note)
    if toggle:
        lift_toggle(responder, toggle.pk, reason=note)
    wait(timedelta(minutes=random.randrange(10, 30)))
    approver = cast(Role.APPROVER)
    for exception in list_exceptions(approver, open=True):
        review_exception(approver, exception.pk, note="The cause was fixed before the lift.")


def dismiss_the_rest() -> None:
    """The tickets that ordinary work has raised."""
    responder = cast(Role.RESPONDER)
    for alert in list_alerts(responder, status=UNRESOLVED):
        resolve(responder, alert.pk, resolution=Alert.Resolution.EXPECTED, note="Ordinary work.")
