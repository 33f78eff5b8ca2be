"""The files through which the processes of `sandwatch up` share their metrics."""

import os
from pathlib import Path

_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
# As prometheus_client names and sizes them.
_KINDS = ("counter", "histogram", "gauge_livesum", "gauge_max")
_BYTES = 64 * 1024


def allocate_metric_files() -> None:
    """Call it before prometheus_client is imported, which would leave holes in them.

    They are mapped into memory, so touching a hole on a full disk kills the process with SIGBUS.
    """
    if _FOLDER not in os.environ:
        return
    files = [Path(os.environ[_FOLDER], f"{kind}_{os.getpid()}.db") for kind in _KINDS]
    new = [file for file in files if not file.exists()]
    try:
        for file in new:
            file.write_bytes(bytes(_BYTES))
    except OSError:
        for file in new:
            file.unlink(missing_ok=True)
        del os.environ[_FOLDER]  # This process keeps its counts to itself.
