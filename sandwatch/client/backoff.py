"""Waiting between attempts, and telling the host's log about an outage once."""

import logging
import random

from sandwatch.client.connection import CallFailed

FIRST_SECONDS = 0.25

logger = logging.getLogger("sandwatch.client")
# The shared generator is the host's: it may be seeded, and alike in all of a fleet's processes.
_random = random.SystemRandom()


class Backoff:
    def __init__(self, work: str, longest_seconds: float) -> None:
        self._work = work
        self._longest = longest_seconds
        self._ceiling = 0.0
        self._cause = ""

    def failed(self, error: Exception) -> float:
        """Return the seconds to wait."""
        expected = isinstance(error, CallFailed)
        if str(error) != self._cause:
            self._cause = str(error)
            logger.warning(
                "%s failed and will be retried: %s", self._work, error, exc_info=not expected
            )
        self._ceiling = min(max(self._ceiling * 2, FIRST_SECONDS), self._longest)
        return retry_after(error) + _random.uniform(self._ceiling / 2, self._ceiling)

    def succeeded(self) -> None:
        if self._ceiling:
            logger.info("%s works again", self._work)
        self._ceiling, self._cause = 0.0, ""


def retry_after(error: Exception) -> float:
    return error.retry_after if isinstance(error, CallFailed) else 0
