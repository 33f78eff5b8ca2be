"""Made-up credentials, and events that show them."""

from datetime import timedelta
from random import Random
from string import ascii_letters, digits

import pytest
from django.utils import timezone

from runbooks.tasks import fold
from tests.support.events import stored_event
from trust.redaction import server_redactor


def token(seed=0):
    return "ghp_" + "".join(Random(seed).choices(ascii_letters + digits, k=36))


def fingerprint(seed=0):
    return server_redactor().fingerprint(token(seed))


def leaky_event(seed=0, *, age=timedelta(), variable="GH_TOKEN", **fields):
    fields = {"tenant": "acme", "time": timezone.now() - age} | fields
    event = stored_event(excerpt=f"{variable}={token(seed)} make release", **fields)
    server_redactor().redact_event(event, by="server")
    return event


OUTBOUND = {"type": "egress", "decision": "allow", "destination": "paste.example.net:443"}


@pytest.fixture
def leak(db, store):
    """Stores an event for each seed, folds them, and returns the first one's fingerprint."""

    def make(*seeds, **fields):
        seeds = seeds or [0]
        store.write([leaky_event(seed, **fields) for seed in seeds])
        fold()
        return fingerprint(seeds[0])

    return make
