"""Starts an ingest process."""

import os
import signal

# The web process ends this one, once its requests are answered, by closing the pipe. These come
# ahead of the slow imports, since a terminal signals its whole process group at any moment.
signal.signal(signal.SIGINT, signal.SIG_IGN)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.nice(10)

from ingest.pool.worker import serve  # noqa: E402

serve()
