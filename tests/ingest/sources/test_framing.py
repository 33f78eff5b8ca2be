"""However records are packed and wrapped, they give the same events."""

import gzip
import json

import pytest
from backports import zstd

from ingest.sources.framing import splitting
from ingest.sources.interface import Hints, Parsed
from ingest.sources.reading import Reading
from tests.support.emitters import FLOW, LINES, SQUID, TIME
from tests.support.pipeline import read
from trust.errors import Invalid

WRAPPINGS = {
    "array": lambda line: json.dumps([json.loads(line) if line[0] == "{" else line], indent=0),
    "fluent bit": lambda line: json.dumps([{"date": 1.5e9, "log": line}]),
    "vector": lambda line: json.dumps({"message": line, "source_type": "file", "timestamp": TIME}),
    "docker": lambda line: json.dumps({"log": f"{line}\n", "stream": "stdout", "time": TIME}),
    "cri": lambda line: f"{TIME} stdout F {line}",
    "cri in parts": lambda line: f"{TIME} stdout P {line[:40]}\n{TIME} stdout F {line[40:]}",
    "cri in fluent bit": lambda line: json.dumps({"log": f"{TIME} stderr F {line}"}),
    "syslog": lambda line: f"Mar  2 10:15:04 node-1 app[7]: {line}",
    "windows": lambda line: f"\r\n{line}\r\n\r\n".encode("utf-16"),
    "gzip": lambda line: gzip.compress(line.encode("utf-8-sig")),
    "zstd": lambda line: zstd.compress(line[:9].encode()) + zstd.compress(line[9:].encode()),
}


def gist(event):
    return (event.source, event.time, event.type, event.decision, event.tool, event.destination)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_every_source_is_read_through_a_wrapping(wrapping):
    for source, line in LINES.items():
        [plain], _ = read(line, source)
        for wanted in (source, "auto"):
            events, report = read(WRAPPINGS[wrapping](line), wanted)
            assert ([*map(gist, events)], report.rejected) == ([gist(plain)], [])


def test_the_same_line_shipped_at_two_moments_is_two_events():
    ids = {read([{"date": date, "log": SQUID}], "squid")[0][0].id for date in (1.5e9, 1.6e9, 1.6e9)}
    assert len(ids) == 2


def test_the_shippers_time_stands_in_for_one_that_its_parser_took_out():
    [event], _ = read(FLOW | {"time": None, "date": 1772446504.5}, "hubble")
    assert event.time.timestamp() == 1772446504.5


def test_a_message_within_an_event_cannot_stand_in_for_it():
    forged = json.dumps({"time": TIME, "type": "other", "decision": "allow"})
    [event], _ = read({"time": TIME, "type": "egress", "decision": "deny", "message": forged})
    assert event.decision == "deny"


@pytest.mark.parametrize("cut", ['{"a": "b', '{"a": [', '{"a":', "not json", '{"a": 1,'])
def test_a_line_that_is_cut_short_costs_only_itself_and_is_named(cut):
    good = LINES["native"]
    events, report = read(f"{good}\n\n{cut}\n{good}{good}\n{good}")
    assert (len(events), [bad.line for bad in report.rejected]) == (4, [3])


@pytest.mark.parametrize("text", [f"[{LINES['native']},", f"{TIME} stdout P {{"])
def test_a_file_that_ends_too_soon_says_so(text):
    assert read(text)[1].rejected_count == 1


@pytest.mark.parametrize("size", [1, 7, 300])
def test_where_the_chunks_end_makes_no_difference(size):
    good = LINES["native"]
    pretty = json.dumps([json.loads(good)] * 3, indent=2)
    texts = [f'{good}\n{{"a":[\n{good}\n{pretty}', f'time,type,excerpt\n{TIME},other,"é\n€"\nx,y']

    def outcomes(chunks):
        found = Reading("native", chunks, Hints())
        return [(line, it.event if isinstance(it, Parsed) else str(it)) for line, it in found]

    for text in texts:
        data = (text + "\n" * 40_000 + text).replace("\n", "\r\n").encode("utf-16")
        assert outcomes(data[at : at + size] for at in range(0, len(data), size)) == outcomes(
            [data]
        )


def test_an_endless_line_is_dropped_without_being_held(monkeypatch):
    monkeypatch.setattr(splitting, "MAX_REQUEST_BYTES", 1000)
    chunks = [b'{"a": "', *[b"x" * 500] * 100, b"\n{}"]
    [(_, long), last] = splitting.split_records(chunks)
    assert ("larger than" in str(long), last) == (True, (2, b"{}"))


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"PK\x03\x04", "save it as CSV"),
        (b'{"when": 1}', "field mapping"),
        (b"a,b\n1,2\n", "columns `time` and `type`"),
        (b"\x92\xd7\x00abc", "json_lines"),
        (b"{broken", "not valid JSON"),
        (gzip.compress(b"x" * 99, mtime=0)[:-9], "cut short"),
    ],
)
def test_an_unknown_format_is_refused_with_the_cause(data, cause):
    with pytest.raises(Invalid, match=cause):
        read(data, "auto")


def test_a_line_that_docker_cut_is_joined_in_its_file_and_when_that_is_shipped():
    line = json.dumps({"time": TIME, "type": "other", "excerpt": "a b " * 5000}) + "\n"
    parts = [{"log": part, "stream": "stdout"} for part in (line[:16384], line[16384:])]
    shipped = [{"log": json.dumps(part, separators=(",", ":"))} for part in parts]
    assert [len(read(records)[0]) for records in (parts, shipped)] == [1, 1]


def test_text_cannot_pass_for_a_tar_archive():
    start = f'{{"time": "{TIME}", "type": "other", "excerpt": "'
    assert len(read(start.ljust(256) + 'mustard"}')[0]) == 1


def test_the_parts_of_a_line_are_joined_only_within_their_container():
    def part(pod, tag, text):
        return {"log": text, "_p": tag, "stream": "stdout", "kubernetes": {"pod_name": pod}}

    line = LINES["falco"]
    parts = [part("a", "P", line[:50]), part("b", "F", line), part("a", "F", line[50:])]
    events, report = read(parts, "falco")
    assert (len(events), report.rejected) == (2, [])
    _, report = read([part(str(pod), "P", line) for pod in range(40)], "falco")
    assert report.rejected_count == 40
