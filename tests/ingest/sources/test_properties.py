"""No bytes make a source crash or hang, and whatever it gives can be stored."""

import copy
import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.previews import as_sent
from ingest.sources.interface import Hints
from ingest.sources.mapping import read_mapping
from ingest.sources.reading import Reading
from ingest.sources.registry import SOURCES
from ingest.store.rows import to_row
from tests.support.emitters import LINES, RECORDS, TIME
from tests.support.pipeline import read
from trust.errors import Invalid

seeded = settings(derandomize=True, deadline=None, database=None, max_examples=60)

MAPPING = read_mapping("m", "fields: {time: time, tool: {from: tool, match: .+}, excerpt: flow}")
ODD = ["\x00", "\ud800", "a\udfffb", float("nan"), float("inf"), 10**400, -1, "-", "9" * 30]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5) | st.sampled_from(ODD),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["log", "\ud800"]), inner)
    ),
    max_leaves=3,
)
PIECES = [
    *(line.encode() for line in LINES.values()),
    *(b"\n", b"\r", b"[", b"]", b"{", b'"', b",", b"\\", b'{"log":', b"\xff\xfe", b"\x1f\x8b"),
    *(b"time,type,attributes\n", TIME.encode(), b" stdout P ", b",other,", b"\n\x02\x12\x00"),
]


def places(value, path=()):
    inner = dict(enumerate(value)) if isinstance(value, list) else value
    for key, item in inner.items() if isinstance(inner, dict) else ():
        yield (*path, key)
        yield from places(item, (*path, key))


def storable(events):
    return [(to_row(event), json.dumps(as_sent(event), allow_nan=False)) for event in events]


@pytest.mark.parametrize("source", SOURCES)
@seeded
@given(data=st.data(), value=VALUES)
def test_no_value_anywhere_in_a_record_stops_its_neighbour(source, data, value):
    good = RECORDS[source]
    if isinstance(good, str):
        at = data.draw(st.integers(0, len(good)))
        odd = {"log": f"{good[:at]}{value}{good[at + 2 :]}"}
    else:
        odd = holder = copy.deepcopy(good)
        *path, last = data.draw(st.sampled_from([*places(good)]))
        for key in path:
            holder = holder[key]
        holder[last] = value
    [expected], _ = read([good], source)
    events, _ = read([odd, good], source)
    assert (events[-1].time, events[-1].decision) == (expected.time, expected.decision)
    assert len(storable(events)) <= 2


@pytest.mark.parametrize("source", [*SOURCES, "auto", MAPPING], ids=lambda s: getattr(s, "name", s))
@seeded
@given(pieces=st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=8))
def test_any_bytes_are_read_or_refused_with_a_cause(source, pieces):
    with suppress(Invalid):
        events, report = read(b"".join(pieces), source)
        storable(events)
        assert all(bad.error.endswith(".") for bad in report.rejected)


@pytest.mark.timeout(60)
@pytest.mark.parametrize("source", ["auditd", "envoy", "ocsf", "smokescreen", "squid"])
def test_long_runs_of_one_piece_do_not_make_a_reader_start_over(source):
    """At this length, work that grows with the square of a line would take many minutes."""
    starts = [
        LINES["squid"][:55],
        LINES["auditd"][:44],
        "type=AVC msg=audit(1772446504.120:7): ",
        f'[{TIME}] "GET / ',
        f"{TIME} OCSF NET:OPEN [MED] DENIED ",
        "level=info msg=CANONICAL-PROXY-DECISION ",
    ]
    for piece in ("a", " ", '" "', 'a="', "avc: denied { ", "1:", " TCP_A"):
        lines = [start + piece * (200_000 // len(piece)) for start in starts]
        assert len([*Reading(source, ["\n".join(lines).encode()], Hints())]) == len(lines)


def test_the_oddest_values_are_stored(store):
    odd = [RECORDS["native"] | {"id": f"{v}", "tool": f"{v}", f"k{v}": [v]} for v in ODD]
    events, report = read(odd)
    assert (report.rejected, store.write(events)) == ([], [True] * len(ODD))
