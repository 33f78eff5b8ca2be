"""What the benchmark does with an install's own settings, by way of `Server.call`."""

import os
import time
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import django


def enter(env: Mapping[str, str]) -> None:
    os.environ.clear()
    os.environ.update(env, DJANGO_SETTINGS_MODULE="console.settings")
    django.setup()


def tokens(kind: str, names: Sequence[str], fleet: str = "default") -> list[str]:
    from trust.actors import SYSTEM
    from trust.tokens.actions import create_token

    return [create_token(SYSTEM, kind, name, fleet=fleet)[1] for name in names]


def person(name: str, roles: Sequence[str]) -> tuple[str, str]:
    """Their token and their sign-in link."""
    from trust.actors import SYSTEM
    from trust.people.actions import create_user
    from trust.people.sign_in import create_link

    create_user(SYSTEM, name, roles)
    return tokens("user", [name])[0], create_link(SYSTEM, name)


def add_webhook(url: str) -> None:
    from runbooks.notifications.actions import add_channel
    from trust.actors import SYSTEM

    add_channel(SYSTEM, "bench", "webhook", {"url": url})


def has_backlog() -> bool:
    from ingest.storage import event_store

    return bool(event_store().pending_batches(1))


def counts() -> tuple[int, int, int]:
    """Events that are stored, that have been folded, and that of those await their seal."""
    from django.db.models import Sum
    from django.db.models.functions import Length

    from ingest.seals.models import Unsealed, packed
    from ingest.senders.models import Sender
    from ingest.storage import event_store
    from ingest.store.interface import Filter, total
    from sandwatch.evidence.seals import Leaf
    from trust.scope import EVERYTHING

    folded = Sender.objects.aggregate(n=Sum("events"))["n"] or 0
    waiting = Unsealed.objects.aggregate(n=Sum(Length("data")))["n"] or 0
    stored = total(event_store().aggregate(EVERYTHING, Filter())).events
    return stored, folded, waiting // len(packed([Leaf(0, "")]))


def forget_lateness() -> None:
    """A fill comes late, and with gaps if some was not folded. Detectors would dwell on both."""
    from ingest.streams.models import Stream
    from runbooks.detection.models import MissedWindow

    MissedWindow.objects.all().delete()
    unknown = dict.fromkeys(("lowest", "highest", "gap_at", "skewed_since"))
    Stream.objects.update(numbered=0, missing=0, **unknown)


def detector_pass() -> float:
    from runbooks.detection.running import run_detectors

    began = time.perf_counter()
    run_detectors()
    return time.perf_counter() - began


def deny_breakdown(end: float, *, raw: bool) -> tuple[float, list[tuple[tuple[str, ...], int]]]:
    """The time that the Denies page's widest query takes for seven days, and its answer."""
    from ingest.storage import event_store
    from ingest.store.interface import Filter
    from trust.scope import EVERYTHING

    until = datetime.fromtimestamp(end // 3600 * 3600 + 3600, UTC)
    where = Filter(until - timedelta(days=7), until)
    if raw:  # Every event has an id, and no rollup does.
        where = replace(where, excludes={"id": [""]})
    began = time.perf_counter()
    groups = event_store().aggregate(EVERYTHING, where, group_by=("reason", "role", "endpoint"))
    return time.perf_counter() - began, [(group.key, group.totals.denied) for group in groups]
