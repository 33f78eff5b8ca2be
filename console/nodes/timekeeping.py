"""When beat or the broker is away, workers run the schedule themselves.

Messages only say "look now" and tasks are safe to repeat, so every worker may do it at once.
"""

import logging
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import datetime, timedelta

from django.db import DatabaseError, InterfaceError, connection
from django.utils import timezone

from console.nodes.models import Pulse

Task = Callable[[], object]

# Beat sends several messages a second.
SILENCE = timedelta(seconds=10)
_NOTE_EVERY = timedelta(seconds=4)
_TICK_SECONDS = 0.5
_THREADS = 6

logger = logging.getLogger(__name__)


def unheard_since() -> datetime | None:
    """When beat was last heard, if workers are running and keep time without it."""
    pulse, lately = Pulse.objects.first(), timezone.now() - SILENCE
    return pulse.heard_at if pulse and pulse.heard_at < lately < pulse.listened_at else None


class Timekeeper:
    def __init__(self, seconds_between_runs: Mapping[Task, float]) -> None:
        self._schedule = seconds_between_runs
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="timekeeper")
        self._runs: dict[Task, tuple[datetime, Future[None]]] = {}
        self._heard_at = self._noted_at = timezone.now()
        self._standing_in = False
        self._stopping = threading.Event()

    def start(self) -> None:
        threading.Thread(target=self._keep_ticking, name="timekeeper", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def hear(self) -> None:
        self._heard_at = timezone.now()

    def tick(self) -> list[Future[None]]:
        """Return the runs that it began."""
        now = timezone.now()
        if abs(now - self._noted_at) >= _NOTE_EVERY:
            self._noted_at = now
            self._compare_notes(now)
        silent = now - self._heard_at > SILENCE
        if silent and not self._standing_in:
            logger.warning("Nothing comes from beat or the broker; this worker keeps time itself.")
        self._standing_in = silent
        due = [task for task in self._schedule if silent and self._is_due(task, now)]
        self._runs |= {task: (now, self._threads.submit(_run, task)) for task in due}
        return [self._runs[task][1] for task in due]

    def _keep_ticking(self) -> None:
        while not self._stopping.wait(_TICK_SECONDS):
            self.tick()

    def _is_due(self, task: Task, now: datetime) -> bool:
        if task not in self._runs:
            return True
        began, run = self._runs[task]
        return run.done() and abs(now - began).total_seconds() >= self._schedule[task]

    def _compare_notes(self, now: datetime) -> None:
        """One of many workers may get no message for a while, although beat is well."""
        try:
            own = {"heard_at": self._heard_at, "listened_at": now}
            pulse, _ = Pulse.objects.get_or_create(own, pk=1)
            # A clock that runs ahead elsewhere must not hide the silence.
            if self._heard_at < pulse.heard_at <= now:
                own["heard_at"] = self._heard_at = pulse.heard_at
            Pulse.objects.update(**own)
        except (DatabaseError, InterfaceError) as error:
            logger.warning("The database is unavailable: %s", error)
        finally:
            connection.close()


def _run(task: Task) -> None:
    try:
        task()
    except Exception:
        logger.exception("%s failed", task)
    finally:
        connection.close()
