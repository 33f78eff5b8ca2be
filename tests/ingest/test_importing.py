import gzip
import json
import tracemalloc

import pytest
from typer.testing import CliRunner

from console.commands.import_file import app
from ingest import commits, occurrences
from ingest.importing import import_reading
from ingest.receipts import Report
from ingest.sources.interface import Hints
from ingest.sources.reading import Reading
from tests.support.emitters import LINES, SQUID
from trust.actors import SYSTEM
from trust.errors import Invalid


def dry_run(*arguments, stdin=None):
    result = CliRunner().invoke(app, [*map(str, arguments), "--dry-run"], input=stdin)
    return result, [json.loads(line) for line in result.stdout.splitlines() if "{" in line]


def test_a_folder_is_read_file_by_file_and_each_fault_is_named(tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "access.log.2").write_bytes(gzip.compress(f"{SQUID}\nnoise\n".encode()))
    (tmp_path / "events.csv").write_text("time,type\n2026-03-02 11:00,other\n")
    (tmp_path / "notes\x1b.txt").write_text("Dear diary")
    (tmp_path / ".hidden").write_text(SQUID)
    result, events = dry_run(tmp_path, "--timezone", "+01:00")
    assert [event["time"][11:16] for event in events] == ["10:00", "10:15"]
    assert "access.log.2: Line 2: The line is not in Squid's" in result.stderr
    assert r"notes\x1b.txt': The format is not one" in result.stderr
    assert "events.csv: Times with no zone were read as +01:00: 1." in result.stderr
    assert result.stderr.endswith("0 skipped, 1 rejected; 1 file not read in full\n")
    assert result.exit_code == 1


def test_stdin_is_read_through_a_mapping_and_redacted(tmp_path):
    (tmp_path / "m.yaml").write_text("fields: {time: at, excerpt: said}")
    secret = "ghp_" + "aB3dE6gH9" * 4
    record = json.dumps({"at": 1772446504, "said": secret, "n": float("nan")})
    result, [event] = dry_run("-", "--mapping", tmp_path / "m.yaml", stdin=record)
    assert (result.exit_code, secret in result.output, event["attributes"]["n"]) == (0, False, None)


@pytest.mark.parametrize(
    ("option", "cause"),
    [("--source", "no such source"), ("--timezone", "Europe/Paris"), ("--dates", "day-first")],
)
def test_a_wrong_option_stops_the_command_before_it_reads(option, cause):
    result, events = dry_run("-", option, "wrong", stdin=LINES["native"])
    assert (result.exit_code, events, cause in result.output) == (1, [], True)


def imported(chunks):
    import_reading(SYSTEM, Reading("auto", chunks, Hints()), report := Report())
    return report


def test_memory_does_not_grow_with_the_file_and_a_second_import_adds_nothing(
    db, store, monkeypatch
):
    monkeypatch.setattr(occurrences, "MAX_IN_MEMORY", 20)
    monkeypatch.setattr(commits, "MAX_COMMIT_EVENTS", 50)

    def lines(count):
        # Each comes twice, far apart.
        return (f"{SQUID} {n % (count // 2)} {'x' * 2000}\n".encode() for n in range(count))

    def peak(count):
        tracemalloc.start()
        try:
            return imported(lines(count)), tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert imported(lines(1000)).accepted == 1000
    (_, short), (again, long) = peak(200), peak(1000)
    assert (again.accepted, again.duplicates, long < 1.5 * short) == (0, 1000, True)


def test_what_came_before_a_break_in_the_file_is_kept(db, store):
    def broken():
        yield f"{SQUID}\n".encode() * 1000
        raise Invalid("The compressed data is cut short.")

    with pytest.raises(Invalid):
        imported(broken())
    assert imported([f"{SQUID}\n".encode() * 1000]).duplicates > 990
