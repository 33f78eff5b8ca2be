from celery import shared_task

from console.server import reserve
from runbooks.tasks import alone


@shared_task
@alone
def keep_reserve() -> None:
    reserve.keep_reserve()
