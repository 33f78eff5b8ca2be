from celery import shared_task
from django.contrib.sessions.backends.db import SessionStore

from trust.audit.log import sign_checkpoint
from trust.people.sign_in import forget_expired_links
from trust.people.throttle import forget_old_tries


@shared_task
def checkpoint() -> None:
    sign_checkpoint()


@shared_task
def tidy() -> None:
    """Anyone who tries to sign in leaves rows that nothing else removes."""
    SessionStore.clear_expired()
    forget_expired_links()
    forget_old_tries()
