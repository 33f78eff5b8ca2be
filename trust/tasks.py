from celery import shared_task

from trust.audit.log import sign_checkpoint


@shared_task
def checkpoint() -> None:
    sign_checkpoint()
