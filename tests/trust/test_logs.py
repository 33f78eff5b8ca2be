import logging
import secrets

from trust.logs import RedactingFormatter, Repeats


def test_a_log_line_loses_its_secrets_and_terminal_escapes():
    secret = "gh" + "p_" + secrets.token_hex(18)
    error = ValueError(f"bad value {secret}")
    record = logging.makeLogRecord({"msg": "\x1b[2Jfailed", "exc_info": (ValueError, error, None)})
    line = RedactingFormatter().format(record)
    assert line.startswith("\\x1b[2Jfailed\nValueError: bad value [redacted:")
    assert secret not in line


def test_one_cause_is_logged_once_a_minute_and_hides_no_other():
    repeats = Repeats()

    def passes(seconds, error=None, name="celery.app.trace"):
        exc_info = error and (type(error), error, None)
        fields = {"name": name, "msg": "Failed", "exc_info": exc_info, "created": 1e9 + seconds}
        return repeats.filter(logging.makeLogRecord(fields))

    assert [passes(s, OSError("refused")) for s in (0, 1, 59, 60)] == [True, False, False, True]
    assert passes(61, OSError("no space"))
    assert [passes(s, name="trust.outages") for s in (0, 1)] == [True, False]
    assert [passes(s) for s in (0, 1)] == [True, True]
