"""Senders that keep going through a fault, and remember what was acknowledged.

with Traffic(install, "restart") as traffic:
    traffic.strike(postgres.stop)
    traffic.wait_for_refusals()
    postgres.start()
    traffic.wait_for_acknowledgements()
traffic.check()
"""

import itertools
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from typing import NamedTuple

import requests

from tests.support.accounting import check_counted_once
from tests.support.install import bearer
from tests.support.waiting import wait_for

PATIENCE_SECONDS = 90


class Answer(NamedTuple):
    # None if the connection failed.
    status: int | None
    retry_after: str | None
    body: str
    began: float
    ended: float


class Traffic:
    """A batch is sent until it is acknowledged and never after, which would hide its loss.

    `name` is the shipper's and the tenant's, so each of several on one install is checked alone.
    """

    def __init__(self, install, name, *, senders=3, batch=5, pause=0.1, excerpt=""):
        self.install, self.name = install, name
        self.acknowledged, self.answers = [], []
        self._headers = bearer(install.token("shipper", name))
        self._senders, self._batch, self._pause, self._excerpt = senders, batch, pause, excerpt
        self._ending, self._abandoned, self._hurried = (threading.Event() for _ in range(3))
        self._in_flight = {}

    def __enter__(self):
        self._threads = ThreadPoolExecutor(self._senders)
        self._running = [self._threads.submit(self._send, n) for n in range(self._senders)]
        return self

    def __exit__(self, error, *_):
        """Waits until each batch under way has been acknowledged."""
        self._ending.set()
        try:
            for sender in () if error else self._running:
                sender.result(PATIENCE_SECONDS)
        finally:
            self._abandoned.set()
            self._threads.shutdown()

    def strike(self, fault):
        """Call `fault` once events are flowing, with requests under way."""
        self.wait_for_acknowledgements()
        self._hurried.set()
        try:
            self.wait_for_acknowledgements()
            wait_for(lambda: len(self._in_flight) == self._senders)
            return fault()
        finally:
            self._hurried.clear()

    def wait_until_held_up(self):
        """Until every sender has waited a second for an answer, which the test is holding up."""

        def waiting():
            return sum(time.monotonic() - began > 1 for began in [*self._in_flight.values()])

        wait_for(lambda: waiting() == self._senders)

    def wait_for_acknowledgements(self, count=6):
        """Of requests that begin from now on."""
        return self._wait_for(count, lambda answer: answer.status == 200)

    def wait_for_refusals(self, count=3):
        return self._wait_for(count, lambda answer: answer.status != 200)

    @property
    def statuses(self):
        return {answer.status for answer in self.answers}

    @property
    def duplicates(self):
        """How many events had been stored by a request that was never acknowledged."""
        return sum(json.loads(a.body)["duplicates"] for a in self.answers if a.status == 200)

    def check(self):
        """Nothing is lost or counted twice, and each refusal told the sender to try again."""
        for answer in self.answers:
            assert answer.status in (200, 429, 503, None), answer
            assert answer.retry_after or answer.status not in (429, 503), answer
        check_counted_once(self.install, self.name, self.acknowledged)

    def _wait_for(self, count, wanted):
        now = time.monotonic()

        def found():
            for sender in self._running:
                assert not sender.done(), sender.exception()
            answers = [answer for answer in self.answers if answer.began > now and wanted(answer)]
            return len(answers) >= count and answers

        return wait_for(found, PATIENCE_SECONDS)

    def _send(self, sender):
        numbers = itertools.count()
        with requests.Session() as session:
            while not self._ending.is_set():
                events = [self._event(sender, next(numbers)) for _ in range(self._batch)]
                while not self._post(session, sender, events):
                    if self._abandoned.wait(0.2):
                        return
                self.acknowledged += [event["id"] for event in events]
                if not self._hurried.is_set():
                    self._hurried.wait(self._pause)

    def _post(self, session, sender, events):
        url, body = f"{self.install.url}/api/v1/events", "\n".join(map(json.dumps, events))
        began = time.monotonic()
        self._in_flight[sender] = began
        try:
            reply = session.post(url, body, headers=self._headers, timeout=60)
        except requests.RequestException as error:
            self.answers.append(Answer(None, None, repr(error), began, time.monotonic()))
            return False
        finally:
            del self._in_flight[sender]
        status, retry_after = reply.status_code, reply.headers.get("Retry-After")
        self.answers.append(Answer(status, retry_after, reply.text, began, time.monotonic()))
        if status == 200:
            assert reply.json()["accepted"] + reply.json()["duplicates"] == len(events), reply.text
        return status == 200

    def _event(self, sender, number):
        denied = number % 10 == 0
        return {
            "id": f"{sender}-{number}",
            "time": datetime.now(UTC).isoformat(),
            "type": "tool_call",
            "decision": "deny" if denied else "allow",
            "reason": "tool_not_allowed" if denied else "",
            "tenant": self.name,
            "runner": f"{self.name}-{sender}",
            "role": "analyst",
            "tool": ("search", "read_file", "python")[number % 3],
            "bytes_out": number,
            "excerpt": self._excerpt,
        }
