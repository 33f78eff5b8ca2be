import json
from contextlib import ExitStack
from datetime import timedelta
from itertools import count

import pytest
from django.utils import timezone

from ingest.detectors.findings import Finding, Span
from runbooks.alerts.models import FindingRecord
from runbooks.alerts.raising import report
from runbooks.notifications.actions import add_channel
from runbooks.notifications.chasing import chase
from runbooks.notifications.delivery import deliver_due
from runbooks.notifications.routing import Routing
from tests.support.receiver import receiving
from trust.actors import SYSTEM


@pytest.fixture
def later(db, time_machine):
    """Lets time pass, then does what the worker would until nothing more is due."""
    time_machine.move_to(timezone.now(), tick=False)

    def work(seconds=0):
        time_machine.shift(timedelta(seconds=seconds))
        chase()
        for _ in range(6):
            deliver_due()

    return work


@pytest.fixture
def found(later):
    """Reports a finding, and returns the alert that has it."""
    numbers = count()

    def make(**fields):
        now = timezone.now()
        usual = {"signal": "deny_rate", "severity": "page", "title": "412 calls denied"}
        usual |= {"key": f"key-{next(numbers)}", "detector": "denies", "fleet": "default"}
        finding = Finding(span=Span(now, now), count=412, **usual | fields)
        report(finding)
        return FindingRecord.objects.get(key=finding.key, open=True).alert

    return make


@pytest.fixture
def hook(later):
    """Adds a webhook with this routing, and returns its receiver."""
    with ExitStack() as stack:

        def make(name="on-call", **routing):
            receiver = stack.enter_context(receiving())
            options = {"url": receiver.url}
            receiver.secret = add_channel(SYSTEM, name, "webhook", options, Routing(**routing))[1]
            receiver.messages = lambda: [json.loads(body) for _, body in receiver.calls]
            receiver.types = lambda: [each["type"].split(".")[1] for each in receiver.messages()]
            return receiver

        yield make
