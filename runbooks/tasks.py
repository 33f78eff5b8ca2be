from celery import shared_task

from ingest.credentials.folder import fold_credentials
from ingest.folding import fold_pending
from ingest.senders import fold_senders
from runbooks.detection import run_detectors
from runbooks.leaks.alerting import update_alerts
from runbooks.notifications.delivery import deliver_due


@shared_task
def fold() -> None:
    fold_pending([fold_senders, fold_credentials])
    update_alerts()


@shared_task
def detect() -> None:
    run_detectors()


@shared_task
def deliver() -> None:
    deliver_due()
