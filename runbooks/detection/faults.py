"""One detector's failure is shown, and stops no other."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError
from django.utils import timezone

from runbooks.detection.models import Fault
from trust.errors import Unavailable

logger = logging.getLogger(__name__)


@contextmanager
def isolated(detector: str, fleet: str) -> Iterator[None]:
    try:
        yield
    except (Unavailable, OperationalError, InterfaceError):
        raise  # It will pass, and the work is then done again.
    except Exception as error:
        logger.exception("The detector %s failed in fleet %s", detector, fleet)
        Fault.objects.update_or_create(
            fleet=fleet,
            detector=detector,
            defaults={"error": type(error).__name__[:100], "time": timezone.now()},
        )
