"""The peer: ingest as a plain Django project would do it, in two processes and without HTTP."""

import json
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache
from multiprocessing import get_context
from typing import Any

import django
from django.conf import settings
from django.db import connection, models

from bench.suite.plan import Plan
from bench.suite.sending import Sent
from bench.suite.server import data_folder
from bench.suite.traffic import Traffic
from sandwatch.events import Event

_PROCESSES = 2
# A thousand would take longer than a round.
_BATCH = 50
_NUMBERS = ("seq", "revision", "bytes_out", "bytes_in")


@contextmanager
def side(plan: Plan) -> Iterator[dict[str, Callable[[], Sent]]]:
    with data_folder() as folder, ProcessPoolExecutor(_PROCESSES, get_context("spawn")) as pool:

        def ingest(seconds: float = plan.seconds / 2) -> Sent:
            jobs = [pool.submit(_work, str(folder), plan.seed, seconds) for _ in range(_PROCESSES)]
            events, spent = zip(*(job.result() for job in jobs), strict=True)
            return Sent(sum(events), sum(spent) / _PROCESSES)

        ingest(0.01)
        yield {"plain": ingest}


def _work(folder: str, seed: int, seconds: float) -> tuple[int, float]:
    from detect_secrets.core.scan import scan_line
    from detect_secrets.settings import default_settings

    (model, serializer), traffic = _project(folder), Traffic(seed, str(time.time()))
    count, began = 0, time.perf_counter()
    with default_settings():
        while not count or time.perf_counter() - began < seconds:
            lines = traffic.live(_BATCH).decode().split("\n")
            checked = serializer(data=[json.loads(line) for line in lines], many=True)
            checked.is_valid(raise_exception=True)
            # One scan for each event, where one for each field or line would cost more.
            for line, event in zip(lines, checked.validated_data, strict=True):
                for found in scan_line(line):
                    if found.secret_value and "excerpt" in event:
                        event["excerpt"] = event["excerpt"].replace(found.secret_value, "*")
            count += len(model.objects.bulk_create(model(**e) for e in checked.validated_data))
    return count, time.perf_counter() - began


@cache
def _project(folder: str) -> tuple[Any, Any]:
    """A model and its serializer. Each process has a database to itself."""
    database = {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": f"{folder}/{time.time_ns()}.sqlite3",
        "OPTIONS": {"init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL"},
    }
    settings.configure(DATABASES={"default": database})
    django.setup()
    from rest_framework.serializers import ModelSerializer

    columns: dict[str, Any] = {
        **{name: models.TextField(blank=True) for name in Event.__struct_fields__},
        **{name: models.BigIntegerField(null=True) for name in _NUMBERS},
        **{name: models.JSONField(null=True) for name in ("attributes", "redactions")},
        "number": models.BigAutoField(primary_key=True),
        "time": models.DateTimeField(db_index=True),
    }
    meta = type("Meta", (), {"app_label": "plain"})
    model = type("Plain", (models.Model,), {**columns, "Meta": meta, "__module__": __name__})
    with connection.schema_editor() as editor:
        editor.create_model(model)
    meta = type("Meta", (), {"model": model, "fields": "__all__"})
    return model, type("PlainSerializer", (ModelSerializer,), {"Meta": meta})
