"""What reaches the log. Paths and exception messages can hold what a sandbox printed."""

import logging

from trust.redaction import server_redactor

# Terminal escapes, which could hide or forge lines. Tracebacks keep their line breaks.
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(10), *range(11, 32), *range(127, 160))}


class RedactingFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        try:
            line, _ = server_redactor().redact_text(super().format(record))
        except Exception:
            # The logging module would otherwise print the record as it is.
            return f"{record.levelname} {record.name}: a line was dropped, as redaction failed"
        return line.translate(_CONTROLS)


class Repeats(logging.Filter):
    """An outage fails the same way many times a second, which would soon fill a disk too."""

    SECONDS = 60
    # These only ever warn of outages, with no traceback.
    _LOGGERS = ("trust.outages", "ingest.store.postgres", "psycopg.pool")
    _MOST_CAUSES = 1000

    def __init__(self) -> None:
        super().__init__()
        self._logged_at: dict[int, float] = {}

    def filter(self, record: logging.LogRecord) -> bool:
        if record.exc_info and (error := record.exc_info[1]):
            # Each of beat's errors names its task, and is raised while it handles the broker's.
            error = (record.name == "celery.beat" and error.__context__) or error
            cause = hash((record.name, repr(error)))
        elif record.name in self._LOGGERS:
            cause = hash((record.name, record.getMessage()))
        else:
            return True
        if abs(record.created - self._logged_at.get(cause, 0)) < self.SECONDS:
            return False
        if len(self._logged_at) >= self._MOST_CAUSES:
            self._logged_at.clear()
        self._logged_at[cause] = record.created
        return True
