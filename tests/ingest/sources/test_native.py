"""The quick way of reading a native event must never differ from the lenient one."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from ingest.sources import native
from ingest.sources.decoding import check_limits, decode_object
from ingest.sources.interface import Context, Hints, Record
from ingest.sources.times import Calendar
from sandwatch.events import Event

TIMES = ["2026-03-02T10:15:04.9999999Z", "2026-03-02T10:15:04+01:00", "2026-03-02 10:15", "soon"]
VALUES = [None, "", "x", "deny", "Denied", 0, -1, 7, 2**63, 1.0, True, [], {}, {"a": [1, None]}]


def exactly(event):
    return native.read_exact(json.dumps(event).encode(), Calendar())


def leniently(event):
    raw = json.dumps(event).encode()
    record = Record(decode_object(raw), raw, Context(Hints(), Calendar()))
    check_limits(record)
    return native.read(record)


@settings(max_examples=300, deadline=None)
@given(
    time=st.sampled_from(TIMES),
    rest=st.dictionaries(
        st.sampled_from([*Event.__struct_fields__, "Tool", "other"]),
        st.sampled_from([*VALUES, [{"kind": "password"}]]),
        max_size=2,
    ),
)
def test_both_ways_give_the_same_event(time, rest):
    event = {"time": time, "type": "egress"} | rest
    if quick := exactly(event):
        assert quick == leniently(event)


def test_an_ordinary_event_takes_the_quick_way_and_a_deep_one_does_not():
    event = {"time": TIMES[0], "type": "egress", "seq": 3, "attributes": {"a": [{"b": 1}]}}
    assert exactly(event) == leniently(event)
    assert exactly(event | {"attributes": {"a": json.loads("[" * 31 + "]" * 31)}}) is None
