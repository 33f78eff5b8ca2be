"""What an ingest process does: read a group of uploads, commit them together, answer."""

import logging
import logging.config
import os
import resource
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress

from django.conf import settings

from ingest.commits import GroupCommit
from ingest.pipeline import Upload
from ingest.pool import frames
from ingest.receipts import Report
from trust.errors import Refused, Unavailable
from trust.garbage import collect_less_often
from trust.redaction import server_redactor

# A process that takes longer over one group has hung.
GROUP_SECONDS = 120

logger = logging.getLogger(__name__)


def serve() -> None:
    # A core dump would put unredacted events on disk.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with (
        suppress(EOFError, ConnectionError),
        os.fdopen(os.dup(sys.stdout.fileno()), "wb") as answers,
        open(os.devnull, "wb") as nowhere,  # noqa: PTH123
    ):
        os.dup2(nowhere.fileno(), sys.stdout.fileno())  # In case a redaction plugin prints.
        settings.configure(**frames.read(sys.stdin.buffer))
        logging.config.dictConfig(settings.LOGGING)
        server_redactor()
        collect_less_often()
        results: Sequence[Report | Refused] = []
        while True:
            answers.write(frames.pack(results))
            answers.flush()
            uploads = frames.read(sys.stdin.buffer)
            # Ends a hung process even if its web process is no longer there to do so.
            signal.alarm(2 * GROUP_SECONDS)
            results = ingest_group(uploads)
            signal.alarm(0)


def ingest_group(uploads: Sequence[Upload]) -> Sequence[Report | Refused]:
    commit = GroupCommit()
    results: list[Report | Refused] = []
    try:
        for upload in uploads:
            try:
                results.append(commit.add(upload))
            except Unavailable:
                raise  # The store's fault, which the others would only wait to meet too.
            except Exception as error:
                results.append(_refusal(error))
        commit.flush()
    except Exception as error:
        return [_refusal(error)] * len(uploads)
    return results


def _refusal(error: Exception) -> Refused:
    if isinstance(error, Refused):
        return error
    # The place only: the message may quote what has not been redacted.
    place = "".join(traceback.format_tb(error.__traceback__))
    logger.error("Ingest failed with %s:\n%s", type(error).__name__, place)
    return Unavailable("The server could not store these events now; try again.")
