import logging

from celery import shared_task

from evidence.checkpoints.sending import send_checkpoint
from evidence.packs.actions import expire_packs
from evidence.packs.building import build_next, is_building
from evidence.retention.expiring import expire
from evidence.reviews.preparing import count_due_reviews
from evidence.reviews.scheduling import open_due_reviews
from ingest.seals.amending import settle_abandoned
from ingest.seals.sealing import INTERVAL, seal_pending
from ingest.store.interface import StoreUnavailable
from runbooks.tasks import alone
from trust.audit.verify import BrokenLog

logger = logging.getLogger(__name__)

_SECONDS_OF_EXPIRY = 20


@shared_task
def open_reviews() -> None:
    open_due_reviews()


@shared_task
@alone
def count_reviews() -> None:
    count_due_reviews()


@shared_task
@alone
def seal() -> None:
    settle_abandoned()
    seal_pending(INTERVAL)
    send_checkpoint()


@shared_task
@alone
def build_packs() -> None:
    build_next()


@shared_task
@alone
def expire_data() -> None:
    expire_packs()
    try:
        # It would pull events from under an export, which would then have to start again.
        if not is_building():
            expire(_SECONDS_OF_EXPIRY)
    except BrokenLog as error:
        logger.error("Nothing expires until this is put right: %s", error)
    except StoreUnavailable as error:
        logger.info("Expiry gave way, and goes on at its next run: %s", error)
