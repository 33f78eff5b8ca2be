"""Events as spreadsheets and people save them."""

from datetime import UTC, datetime

import pytest
from msgspec.structs import asdict

from ingest.downloads import heading_of, lines_of
from ingest.sources.times import read_time
from sandwatch.events import Redaction
from tests.support.events import stored_event
from tests.support.pipeline import read

MOMENT = datetime(2026, 3, 25, 14, 5, tzinfo=UTC)
TABLE = "time,type,decision,bytes_out,tool\n2026-03-25T14:05:00Z,tool_call,deny,1024,café\n"
SAVED = {
    "bom": TABLE.encode("utf-8-sig"),
    "utf-16 with tabs": TABLE.replace(",", "\t").encode("utf-16"),
    "utf-16 with no mark": TABLE.encode("utf-16-be"),
    "windows-1252": TABLE.replace("\n", "\r\n").encode("cp1252"),
    "old mac": TABLE.replace("\n", "\r"),
    "semicolons": "sep=;\n" + TABLE.replace(",", ";").replace("1024", "1024,0"),
    "title and blanks": "Denials, March\n\n" + TABLE.replace("\n", ",\n,,,,\n\n"),
    "capitals": TABLE.replace("bytes_out", "Bytes Out").replace("time,", "Timestamp,"),
    "other words": TABLE.replace("tool_call,deny", "Tool Call, BLOCKED "),
    "grouped digits": TABLE.replace("1024", '"1,024"'),
    "exponent": TABLE.replace("1024", "1.024E+03"),
    "total": TABLE + "Total,,,1024,\n",
    "joined": TABLE + TABLE.partition("\n")[0],
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_gives_the_same_event_however_it_was_saved(way):
    [e], report = read(SAVED[way], "auto")
    assert (e.time, e.type, e.decision, e.bytes_out) == (MOMENT, "tool_call", "deny", 1024)
    assert (e.tool, e.attributes, report.rejected) == ("café", {}, [])


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ('2026-03-25,other,,1,"open', "quote"),
        ("2026-03-25,other,,1,a,b", "more cells"),
        ("2026-03-25,other,,1.000,a", "whole number"),
        ("1.77445E+09,other,,1,a", "ISO 8601"),
        ("46106.587,other,,1,a", "ISO 8601"),
        ("2026-03-25 14:05 CST,other,,1,a", "abbreviation"),
        ("03/04/2026,other,,1,a", "--dates day-first"),
    ],
)
def test_an_unclear_row_is_rejected_by_line_and_the_rest_are_kept(row, cause):
    heading, good = TABLE.splitlines()
    events, report = read("\n".join([heading, good, row, good, good]))
    [bad] = report.rejected
    assert (len(events), bad.line, cause in bad.error) == (3, 3, True)


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-25 14:05:00", "2026-03-25 15:05:00 +01:00", "2026/3/25 14:05", "20260325140500"),
        *(1774447500, "1774447500000", 1774447500.0, "1774447500000000000", "1.7744475000e9"),
        *("25.03.2026 14:05", "25/03/2026 14:05", "3/25/26 2:05 PM", "25-Mar-2026 14:05"),
        *(
            "March 25th, 2026 at 2:05 pm",
            "Wed, 25 Mar 2026 14:05:00 GMT",
            "25/Mar/2026:09:05:00 -0500",
        ),
        *("Wed Mar 25 14:05:00 UTC 2026", "2026-03-25 14:05:00 +0000 UTC", "2026-03-25t14:05:00z"),
    ],
)
def test_a_time_is_read_in_any_spelling_that_has_one_meaning(written):
    assert read_time(written) == MOMENT


def days(*written, **hints):
    events, report = read("time,type\n" + "".join(f"{day},other\n" for day in written), **hints)
    return [f"{event.time:%b %d}" for event in events], report.rejected_count


def test_the_order_of_day_and_month_is_settled_by_the_flag_or_by_the_column():
    assert days("03/04/2026", dates="month-first") == (["Mar 04"], 0)
    assert days("03/04/2026", "13/04/2026") == (["Apr 03", "Apr 13"], 0)
    assert days("03/04/2026", "13/04/2026", dates="month-first") == (["Mar 04"], 1)
    assert days("03/04/2026", "13/04/2026", "04/14/2026") == (["Apr 13"], 2)


def test_only_a_time_with_no_zone_is_put_in_the_one_given_and_the_report_says_so():
    times = ["2026-03-25 15:05", "2026-03-25T14:05Z", 1774447500, "2026-10-25 02:30"]
    events, report = read([{"time": t, "type": "other"} for t in times], timezone="Europe/Paris")
    assert [event.time for event in events[:3]] == [MOMENT] * 3
    assert [note.endswith(("Europe/Paris: 2.", "before it: 1.")) for note in report.notes] == [
        True
    ] * 2


@pytest.mark.parametrize("form", ["csv", "ndjson"])
def test_our_own_download_comes_back_whole(form):
    texts = {"tool": "=1+1", "role": "'-x", "reason": "null", "excerpt": ' a,"b"\r\n;c '}
    found = [Redaction(kind="password", field="excerpt")]
    event = stored_event(time=MOMENT, attributes={"n": [1.5]}, redactions=found, seq=0, **texts)
    twin = stored_event(time=MOMENT, id=event.id, sender="runner:other")
    [back, other], _ = read(heading_of(form) + lines_of([event, twin], form), "auto")
    changed = {name for name, value in asdict(event).items() if getattr(back, name) != value}
    assert changed <= {"attributes", "received_at", "sender", "source"}
    assert (back.attributes["n"], back.attributes["sender"]) == ([1.5], event.sender)
    assert other.id != back.id
