import logging
import secrets

from trust.logs import RedactingFormatter


def test_a_log_line_loses_its_secrets_and_terminal_escapes():
    secret = "gh" + "p_" + secrets.token_hex(18)
    error = ValueError(f"bad value {secret}")
    record = logging.makeLogRecord({"msg": "\x1b[2Jfailed", "exc_info": (ValueError, error, None)})
    line = RedactingFormatter().format(record)
    assert line.startswith("\\x1b[2Jfailed\nValueError: bad value [redacted:")
    assert secret not in line
