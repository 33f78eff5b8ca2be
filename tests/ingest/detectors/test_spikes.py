"""The arithmetic of volumes, through the backtest and through the live detectors."""

import json
from datetime import datetime, timedelta
from math import pi, sin
from random import Random

import pytest
from typer.testing import CliRunner

from ingest.detectors.backtest.command import app
from ingest.detectors.backtest.reading import read_series
from ingest.detectors.findings import Span
from ingest.sources.times import Calendar
from sandwatch.events import REDACTION_FAILED, Redaction
from tests.ingest.detectors.conftest import ago
from trust.errors import Invalid

START = datetime(2026, 1, 5)  # noqa: DTZ001
DAY = 288
SENT = {"type": "egress", "destination": "api.example.com:443"}


def fortnight():
    random = Random(1)
    return [
        (100 + 50 * sin(n * 2 * pi / DAY)) * random.uniform(0.85, 1.15) for n in range(14 * DAY)
    ]


@pytest.fixture
def backtest(tmp_path):
    def run(content):
        if not isinstance(content, bytes):
            rows = (f"{START + n * timedelta(minutes=5)},{v:.1f}" for n, v in enumerate(content))
            content = "\n".join(["timestamp,value", *rows]).encode()
        (tmp_path / "series.csv").write_bytes(content)
        return CliRunner().invoke(app, [str(tmp_path / "series.csv"), "--json"])

    return run


def rows_paged(result):
    times = (a["time"] for a in json.loads(result.stdout) if a["severity"] == "page")
    return [(datetime.fromisoformat(time) - START) // timedelta(minutes=5) for time in times]


def test_a_daily_rhythm_raises_nothing(backtest):
    assert json.loads(backtest(fortnight()).stdout) == []


@pytest.mark.parametrize("outliers", [[], [5], [5, 8]])
def test_earlier_outliers_do_not_hide_a_tenfold_surge(backtest, outliers):
    values = fortnight()
    for day in outliers:
        values[day * DAY] = 50_000
    values[12 * DAY + 72] *= 10
    assert 12 * DAY + 72 in rows_paged(backtest(values))


def test_a_rise_that_no_five_minutes_show_is_found_over_an_hour(backtest):
    random = Random(2)
    values = [400 if random.random() < 0.01 else 50 for _ in range(14 * DAY)]
    values[13 * DAY : 13 * DAY + 24] = [300] * 24
    assert 13 * DAY <= rows_paged(backtest(values))[-1] < 13 * DAY + 24


def test_what_comes_later_does_not_change_an_earlier_verdict(backtest):
    values = fortnight()
    values[6 * DAY] = 900
    assert (
        rows_paged(backtest(values[: 7 * DAY])) == rows_paged(backtest([*values, 1e6]))[:-1] != []
    )


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "needs the columns"),
        (b"timestamp,value\nsoon,1\n", "Line 2: the timestamp 'soon'"),
        (b"timestamp,value\n2026-01-05 00:00:00,many\n", "Line 2: the value 'many'"),
        (b"PK\x03\x04", "save it as CSV"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(backtest, content, cause):
    result = backtest(content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_a_file_as_european_excel_saves_it_gives_the_same_answer(backtest):
    values = fortnight()
    values[6 * DAY] = 900
    rows = (f"{START + n * timedelta(minutes=5)};{v:.1f}" for n, v in enumerate(values))
    saved = "\r\n".join(["Timestamp;Value", *rows]).replace(".", ",").encode("utf-8-sig")
    assert rows_paged(backtest(saved)) == rows_paged(backtest(values)) != []


@pytest.mark.parametrize(
    ("name", "fields", "count"),
    [
        ("egress_requests", SENT, 400),
        ("egress_bytes", SENT | {"bytes_out": 10**6}, 40),
        ("egress_bytes", SENT | {"type": "retrieval", "bytes_out": 10**6}, 40),
        ("limit_stops", {"type": "resource_limit"}, 40),
        ("secret_detections", {"redactions": [Redaction(kind="password")]}, 40),
    ],
)
def test_live_volumes_are_held_to_earlier_days(traffic, watch, name, fields, count):
    age = timedelta(days=3)
    traffic(3 * 1440, 0, undecided=900, **fields)
    assert watch(name, age=age) == []
    traffic(2, 0, undecided=count, **fields)
    [finding] = watch(name, age=age)
    assert finding.severity == "page"
    assert "in 5 minutes, usually at most" in finding.title


def test_a_fixed_limit_protects_the_first_hour(traffic, watch):
    first_hour = {"age": timedelta(minutes=10)}
    traffic(3, 0, denied=45, type="syscall")
    assert watch("blocked_syscalls", **first_hour) == []
    traffic(3, 0, denied=15, type="syscall")
    [finding] = watch("blocked_syscalls", **first_hour)
    assert finding.title.startswith("60 system calls blocked in 5 minutes, with no usual amount")


def test_a_nightly_job_is_no_spike_on_its_second_night(traffic, watch):
    second_day, stops = {"age": timedelta(hours=30)}, {"type": "resource_limit"}
    traffic(1800, 0, undecided=200, **stops)
    traffic(2, 0, undecided=44, **stops)
    assert len(watch("limit_stops", **second_day)) == 1
    traffic(1450, 1448, undecided=40, **stops)
    assert watch("limit_stops", **second_day) == []


def test_repeated_incidents_do_not_become_the_usual(traffic, watch):
    stops, days = {"type": "resource_limit"}, (1, 2, 3)
    traffic(4 * 1440, 0, undecided=1200, **stops)
    for day in (*days, 0):
        traffic(day * 1440 + 2, day * 1440, undecided=80, **stops)
    assert watch("limit_stops", age=timedelta(days=4)) == []
    known = {"limit_stops:default": [Span(ago(d * 1440 + 2), ago(d * 1440)) for d in days]}
    assert len(watch("limit_stops", age=timedelta(days=4), incidents=known)) == 1


def test_failing_redaction_is_a_ticket_and_in_numbers_a_page(traffic, watch):
    failed = {"redactions": [Redaction(kind=REDACTION_FAILED)]}
    traffic(1, 0, undecided=1, **failed)
    assert [finding.severity for finding in watch("redaction_failing")] == ["ticket"]
    traffic(1, 0, undecided=99, **failed)
    assert [finding.severity for finding in watch("redaction_failing")] == ["page"]


def test_local_dates_and_a_total_row_are_read_once_the_flags_settle_them():
    data = b"Denials\nDate;Value\n03/04/2026 11:00;5\nTotal;5\n"
    with pytest.raises(Invalid, match=r"Line 3: .* --dates day-first"):
        read_series(data, Calendar())
    [(time, _, value)] = read_series(data, Calendar("Europe/Paris", "day-first"))
    assert (time.isoformat(), value) == ("2026-04-03T09:00:00+00:00", 5)
