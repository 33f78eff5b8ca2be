"""The Celery app and its schedule.

Messages only say "look now": work to do is rows in the database, so losing one costs seconds.
"""

import os
from typing import Any

from celery import Celery, signals

from console import folders

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "console.settings")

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
    "fleet.tasks.sweep": 5,
    "trust.tasks.checkpoint": 60,
}

_queue = folders.scratch(folders.data_dir()) / "broker"
_queue.mkdir(parents=True, exist_ok=True)

app = Celery("sandwatch")
app.conf.update(
    broker_url="filesystem://localhost",
    broker_transport="console.server.broker:Transport",
    broker_transport_options={
        "data_folder_in": str(_queue),
        "data_folder_out": str(_queue),
        "control_folder": str(_queue / "control"),
        "polling_interval": 0.1,
    },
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
