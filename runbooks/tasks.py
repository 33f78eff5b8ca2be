import threading

from celery import shared_task

from ingest.credentials.folder import fold_credentials
from ingest.folding import fold_pending
from ingest.senders import fold_senders
from runbooks.alerts.sweeping import sweep_alerts
from runbooks.causes.containment import contain_automatically
from runbooks.detection.running import run_detectors
from runbooks.leaks.alerting import update_alerts
from runbooks.notifications import chasing, heartbeat
from runbooks.notifications.delivery import deliver_due
from runbooks.policy_alerts import fold_enforcement, raise_policy_alerts
from runbooks.tuning.previewing import run_previews

_folding = threading.Lock()


@shared_task
def fold() -> None:
    # Runs that overlapped would take turns at the write lock, and leave no gap for a toggle.
    if _folding.acquire(blocking=False):
        try:
            fold_pending([fold_senders, fold_credentials, fold_enforcement])
            update_alerts()
        finally:
            _folding.release()


@shared_task
def detect() -> None:
    run_detectors()


@shared_task
def watch_policy() -> None:
    raise_policy_alerts()


@shared_task
def deliver() -> None:
    deliver_due()


@shared_task
def tend_alerts() -> None:
    contain_automatically()
    sweep_alerts()


@shared_task
def chase() -> None:
    chasing.chase()


@shared_task
def send_heartbeat() -> None:
    heartbeat.beat()


@shared_task
def preview() -> None:
    run_previews()
