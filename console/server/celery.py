"""The Celery app and its schedule.

Messages only say "look now": work to do is rows in the database, so losing one costs seconds.
Only beat sends any, so no request ever waits for the broker.
"""

import os
from typing import Any

from celery import Celery, signals

from console.server.broker import broker_options

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")
# Django's checks would load every page into processes that serve none.
os.environ.setdefault("CELERY_SKIP_CHECKS", "1")

SECONDS_BETWEEN_RUNS = {
    "runbooks.tasks.detect": 3,
    "runbooks.tasks.deliver": 2,
    "runbooks.tasks.fold": 2,
    "runbooks.tasks.watch_policy": 3,
    "runbooks.tasks.tend_alerts": 3,
    "runbooks.tasks.preview": 2,
    "runbooks.tasks.chase": 10,
    "runbooks.tasks.send_heartbeat": 60,
    "evidence.tasks.count_reviews": 2,
    "evidence.tasks.open_reviews": 60,
    "evidence.tasks.build_packs": 2,
    "evidence.tasks.seal": 30,
    "evidence.tasks.expire_data": 60,
    "console.tasks.keep_reserve": 10,
    "fleet.tasks.sweep": 5,
    "trust.tasks.checkpoint": 60,
    "trust.tasks.tidy": 600,
}


app = Celery("sandwatch")
app.conf.update(
    **broker_options(),
    # However long the broker is away, the worker and beat wait for it.
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    task_default_queue="sandwatch",
    # Kept in memory: a schedule file can be left corrupt by a kill, and then stops every start.
    beat_scheduler="celery.beat:Scheduler",
    beat_schedule={
        task: {"task": task, "schedule": seconds, "options": {"expires": 3 * seconds}}
        for task, seconds in SECONDS_BETWEEN_RUNS.items()
    },
    task_ignore_result=True,
    worker_enable_remote_control=False,
)
app.autodiscover_tasks()


@signals.setup_logging.connect
def _keep_redacting_logs(**_: Any) -> None:
    """With a receiver on this signal, Celery leaves Django's logging as it is."""


@signals.worker_init.connect
def _keep_time_without_beat(**_: Any) -> None:
    from console.nodes.timekeeping import Timekeeper

    timekeeper = Timekeeper({app.tasks[name]: s for name, s in SECONDS_BETWEEN_RUNS.items()})
    # A message that came too late counts too: an overloaded worker must not take on more.
    for signal in (signals.task_received, signals.task_revoked):
        signal.connect(lambda **_: timekeeper.hear(), weak=False)
    signals.worker_shutting_down.connect(lambda **_: timekeeper.stop(), weak=False)
    timekeeper.start()
