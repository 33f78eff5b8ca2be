from datetime import UTC, datetime, timedelta
from random import Random

import pytest

from ingest.detectors.findings import Span
from ingest.detectors.signals.deny_rate import Series, State, evaluate
from ingest.detectors.windows import window_at
from tests.support.events import stored_event

NOW = datetime(2026, 3, 2, 10, 15, 4, tzinfo=UTC)
CALLS = Series("default", "tool_call", "native")
SHELL = {"tool": "shell", "role": "analyst", "reason": "tool_not_allowed"}


def ago(minutes):
    return NOW - timedelta(minutes=minutes)


@pytest.fixture
def traffic(store):
    """Spreads calls evenly between two times, given in minutes ago."""

    def write(start, end, *, allowed=0, denied=0, **fields):
        store.write(
            [
                stored_event(time=ago(start - (start - end) * n / count), decision=kind, **fields)
                for kind, count in (("allow", allowed), ("deny", denied))
                for n in range(count)
            ]
        )

    return write


@pytest.fixture
def read(store):
    return lambda series=CALLS, **state: evaluate(store, series, State(**state), window_at(NOW))


def test_a_spike_is_told_in_a_sentence_with_numbers(traffic, read):
    traffic(50, 6, allowed=980, denied=20)
    traffic(4, 0, allowed=278, denied=12, tool="search")
    traffic(2, 0, denied=400, **SHELL)
    finding = read().finding
    assert finding.title == (
        "412 of 690 calls denied in 5 minutes, usually 2%; nearly all are shell by role analyst"
    )
    assert finding.culprit == {"tool": "shell", "role": "analyst"}
    assert abs(finding.span.start - ago(2)) <= timedelta(seconds=10)


def test_with_no_history_a_fixed_limit_applies(traffic, read):
    traffic(1, 0, allowed=300, denied=30, **SHELL)
    assert read().finding is None
    traffic(1, 0, denied=170, **SHELL)
    assert "no usual rate known yet" in read().finding.title


@pytest.mark.parametrize("denied_in_100", [2, 40, 100])
def test_more_traffic_at_the_usual_rate_is_no_spike(traffic, read, denied_in_100):
    traffic(30, 6, allowed=2 * (100 - denied_in_100), denied=2 * denied_in_100)
    traffic(4, 0, allowed=30 * (100 - denied_in_100), denied=30 * denied_in_100)
    assert read().finding is None


def test_an_hour_of_chance_never_fires(store):
    random = Random(1)
    decisions = random.choices(["allow", "deny"], [95, 5], k=7200)
    store.write([stored_event(time=ago(random.uniform(0, 60)), decision=d) for d in decisions])
    readings = [evaluate(store, CALLS, State(), window_at(ago(n / 2))) for n in range(119)]
    assert [reading.finding for reading in readings if reading.finding] == []


def test_two_denials_in_three_calls_are_neither_a_spike_nor_calm(traffic, read):
    traffic(1, 0, allowed=1, denied=2)
    assert (read().finding, read().calm) == (None, False)


def test_a_burst_across_a_five_minute_mark_counts_whole(traffic, read):
    traffic(0.2, 0, denied=24, **SHELL)
    assert read().finding.count == 24


def test_events_outside_the_window_or_with_no_decision_do_not_count(traffic, read, store):
    traffic(9, 6, denied=50)
    traffic(-10, -11, denied=50)
    traffic(1, 0, denied=50, fleet="staging")
    store.write([stored_event(time=NOW) for _ in range(50)])
    assert read().finding is None


def test_a_busy_source_does_not_hide_a_spike_in_a_quiet_one(traffic, read, store):
    traffic(4, 0, allowed=2000)
    traffic(1, 0, denied=40, source="opa", type="egress", destination="example.org:443")
    assert read().finding is None
    finding = read(Series("default", "egress", "opa")).finding
    assert finding.title.startswith("40 of 40 outbound requests denied")
    assert finding.title.endswith("all are to example.org:443")


def test_an_earlier_incident_stays_out_of_the_baseline(traffic, read):
    traffic(120, 6, allowed=490, denied=10)
    traffic(60, 50, denied=2000, **SHELL)
    traffic(2, 0, allowed=100, denied=100, **SHELL)
    assert read().finding is None
    assert "usually 2%" in read(incidents=[Span(ago(60), ago(50))]).finding.title


def test_hostile_names_stay_on_one_short_line(traffic, read):
    traffic(1, 0, denied=40, tool="\x1b[2J\n" + "x" * 200)
    assert read().finding.title.isprintable()
    assert len(read().finding.title) < 160
