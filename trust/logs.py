"""Log lines are redacted too: paths and exception messages can hold what a sandbox printed."""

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
