"""Holds each sender to its rate of records. Each web process counts for itself, in memory."""

import logging
import math
from dataclasses import dataclass
from time import monotonic

from django.conf import settings

from ingest import metrics
from ingest.receipts import Report
from trust.actors import Actor
from trust.errors import Busy

# A sender that has been quiet may send this many seconds' worth at once.
BURST_SECONDS = 10
_TIDY_SECONDS = 60

logger = logging.getLogger(__name__)


@dataclass
class _Account:
    # When all that it has sent will have been within its rate.
    clear_at: float = 0
    warned: bool = False


class Rates:
    """A body's records are known only once it is read, so the next request pays for them."""

    def __init__(self) -> None:
        self._accounts: dict[tuple[str, str], _Account] = {}
        self._tidied_at = 0.0

    def admit(self, sender: Actor) -> None:
        now = monotonic()
        account = self._account(sender, now)
        if (wait := account.clear_at - BURST_SECONDS - now) <= 0:
            # The request counts as a record, so that empty and broken ones are not free.
            return _add(account, 1, now)
        metrics.RATE_LIMITED.inc()
        if not account.warned:
            account.warned = True
            logger.warning("%s in fleet %s is over its rate limit.", sender.label, sender.fleet)
        refusal = Busy(
            f"This sender is over its limit of {settings.SENDER_RECORDS_PER_SECOND:,} records a "
            "second; send the same body again later."
        )
        refusal.retry_after = math.ceil(wait)
        raise refusal

    def charge(self, sender: Actor, report: Report) -> None:
        records = report.accepted + report.duplicates + report.rejected_count + report.skipped
        now = monotonic()
        _add(self._account(sender, now), max(records - 1, 0), now)

    def _account(self, sender: Actor, now: float) -> _Account:
        if now - self._tidied_at > _TIDY_SECONDS:
            owing = self._accounts.items()
            self._accounts = {key: _Account(a.clear_at) for key, a in owing if a.clear_at > now}
            self._tidied_at = now
        return self._accounts.setdefault((sender.fleet, sender.label), _Account())


def _add(account: _Account, records: int, now: float) -> None:
    account.clear_at = max(account.clear_at, now) + records / settings.SENDER_RECORDS_PER_SECOND
