"""All state that is derived from events."""

import time

from fleet.states.queries import is_spreading
from ingest.credentials.folder import fold_credentials
from ingest.destinations.folder import fold_destinations
from ingest.folding import Folder, fold_pending
from ingest.senders import fold_senders
from ingest.streams.folder import fold_streams
from runbooks.detection.following import fold_detectors
from runbooks.detection.reporting import report_pending
from runbooks.leaks.alerting import update_alerts
from runbooks.policy_alerts import fold_enforcement

# One that writes to the audit log comes last, as that log's lock has to.
FOLDERS: list[Folder] = [
    fold_senders,
    fold_streams,
    fold_destinations,
    fold_credentials,
    fold_detectors,
    fold_enforcement,
]
_LOOK_SECONDS = 0.05
_MOST_LOOKS = 20


def fold_events() -> int:
    """Return how many batches were folded."""
    folded = fold_pending(FOLDERS, give_way=_await_confirmations)
    update_alerts()
    report_pending()
    return folded


def _await_confirmations() -> None:
    """Recording them takes the same lock, and a person is waiting."""
    for _ in range(_MOST_LOOKS):
        if not is_spreading():
            return
        time.sleep(_LOOK_SECONDS)
