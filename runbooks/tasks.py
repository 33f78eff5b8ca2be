import threading
from collections.abc import Callable
from functools import wraps

from celery import shared_task

from runbooks.alerts.sweeping import sweep_alerts
from runbooks.causes.containment import contain_automatically
from runbooks.detection.running import run_detectors
from runbooks.folding import fold_events
from runbooks.notifications import chasing, heartbeat
from runbooks.notifications.delivery import deliver_due
from runbooks.policy_alerts import raise_policy_alerts
from runbooks.tuning.previewing import run_previews


def alone(task: Callable[[], None]) -> Callable[[], None]:
    """Runs that overlapped would fill the worker's threads and keep a toggle from writing."""
    running = threading.Lock()

    @wraps(task)
    def run() -> None:
        if running.acquire(blocking=False):
            try:
                task()
            finally:
                running.release()

    return run


@shared_task
@alone
def fold() -> None:
    fold_events()


@shared_task
@alone
def detect() -> None:
    run_detectors()


@shared_task
def watch_policy() -> None:
    raise_policy_alerts()


@shared_task
def deliver() -> None:
    deliver_due()


@shared_task
@alone
def tend_alerts() -> None:
    contain_automatically()
    sweep_alerts()


@shared_task
@alone
def chase() -> None:
    chasing.chase()


@shared_task
def send_heartbeat() -> None:
    heartbeat.beat()


@shared_task
@alone
def preview() -> None:
    run_previews()
