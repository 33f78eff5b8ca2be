"""All state that is derived from events."""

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


def fold_events() -> int:
    """Return how many batches were folded."""
    folded = fold_pending(FOLDERS)
    update_alerts()
    report_pending()
    return folded
