from celery import shared_task

from evidence.reviews.preparing import count_due_reviews
from evidence.reviews.scheduling import open_due_reviews
from runbooks.tasks import alone


@shared_task
def open_reviews() -> None:
    open_due_reviews()


@shared_task
@alone
def count_reviews() -> None:
    count_due_reviews()
