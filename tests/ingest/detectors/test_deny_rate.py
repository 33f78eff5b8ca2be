from datetime import timedelta
from random import Random

import pytest

from ingest.detectors.findings import Span
from ingest.detectors.interface import Deployed
from tests.ingest.detectors.conftest import ago, event

SHELL = {"tool": "shell", "role": "analyst", "reason": "tool_not_allowed"}
KEY = "deny_rate:default:tool_call:native"


def test_a_spike_is_told_in_a_sentence_with_numbers(traffic, watch):
    traffic(50, 6, allowed=980, denied=20)
    traffic(4, 0, allowed=278, denied=12, tool="search")
    traffic(2, 0, denied=400, **SHELL)
    [finding] = watch("deny_rate")
    assert finding.title == (
        "412 of 690 calls denied in 5 minutes, usually 2%; nearly all are shell by role analyst"
    )
    assert finding.culprit == {"tool": "shell", "role": "analyst"}
    assert abs(finding.span.start - ago(2)) <= timedelta(seconds=10)


def test_with_no_history_a_fixed_limit_applies(traffic, watch):
    traffic(1, 0, allowed=300, denied=30)
    assert watch("deny_rate") == []
    traffic(1, 0, denied=170)
    assert "no usual rate known yet" in watch("deny_rate")[0].title


@pytest.mark.parametrize("denied_in_100", [2, 40])
def test_more_traffic_at_the_usual_rate_is_no_spike(traffic, watch, denied_in_100):
    traffic(30, 6, allowed=2 * (100 - denied_in_100), denied=2 * denied_in_100)
    traffic(4, 0, allowed=30 * (100 - denied_in_100), denied=30 * denied_in_100)
    assert watch("deny_rate") == []


def test_an_hour_of_chance_never_fires(store, watch):
    random = Random(1)
    decisions = random.choices(["allow", "deny"], [95, 5], k=7200)
    store.write([event(random.uniform(0, 60), decision=decision) for decision in decisions])
    assert [found for n in range(119) for found in watch("deny_rate", now=ago(n / 2))] == []


def test_two_denials_in_three_calls_are_neither_a_spike_nor_calm(traffic, readings):
    traffic(1, 0, allowed=1, denied=2)
    [reading] = readings("deny_rate", open_series={KEY: {"type": "tool_call", "source": "native"}})
    assert (reading.finding, reading.calm) == (None, False)


def test_one_session_that_retries_is_a_ticket_until_it_goes_on_and_on(traffic, watch):
    traffic(1, 0, allowed=10, denied=30, session="s-1")
    assert watch("deny_rate")[0].severity == "ticket"
    traffic(1, 0, denied=30, session="s-1")
    assert watch("deny_rate")[0].severity == "page"


def test_a_burst_across_a_five_minute_mark_counts_whole(traffic, watch):
    traffic(0.2, 0, allowed=1, denied=24, **SHELL)
    assert watch("deny_rate")[0].count == 24


def test_events_outside_the_window_or_with_no_decision_do_not_count(traffic, watch):
    traffic(9, 6, denied=50)
    traffic(-10, -11, denied=50)
    traffic(1, 0, denied=50, fleet="staging")
    traffic(1, 0, undecided=50)
    assert watch("deny_rate") == []


def test_a_busy_source_does_not_hide_a_spike_in_a_quiet_one(traffic, watch):
    traffic(4, 0, allowed=2000)
    traffic(1, 0, allowed=2, denied=40, source="opa", type="egress", destination="example.org:443")
    [finding] = watch("deny_rate")
    assert finding.title.startswith("40 of 42 outbound requests denied")
    assert finding.title.endswith("all are to example.org:443")


@pytest.mark.parametrize("field", ["tenant", "role", "endpoint"])
def test_a_busy_fleet_does_not_hide_a_spike_in_a_small_part(traffic, watch, field):
    traffic(60, 0, allowed=12_000, denied=240, **{field: "large"})
    traffic(60, 5, allowed=300, denied=6, **{field: "small"})
    traffic(2, 0, allowed=10, denied=40, **{field: "small"})
    [finding] = watch("deny_rate")
    assert finding.series[field] == "small"
    assert finding.title.startswith("40 of 50 calls")
    assert finding.tenant == ("small" if field == "tenant" else "")


def test_a_new_reason_stands_out_where_denials_are_common(traffic, watch):
    traffic(60, 0, allowed=4800, denied=2400, reason="rate_limited")
    traffic(2, 0, denied=90, reason="path_escape")
    [finding] = watch("deny_rate")
    assert "denied for the reason path_escape" in finding.title


def test_a_feed_of_denials_only_gets_a_count_and_no_rate(traffic, watch):
    traffic(120, 0, denied=720, source="squid")
    assert watch("deny_rate") == []
    traffic(2, 0, denied=200, source="squid")
    [finding] = watch("deny_rate")
    assert finding.measure == "events"
    assert "%" not in finding.title


def test_an_earlier_incident_stays_out_of_the_baseline(traffic, watch):
    traffic(120, 6, allowed=490, denied=10)
    traffic(60, 50, denied=2000, **SHELL)
    traffic(2, 0, allowed=100, denied=100, **SHELL)
    assert watch("deny_rate") == []
    assert "usually 2%" in watch("deny_rate", incidents={KEY: [Span(ago(60), ago(50))]})[0].title


def test_hostile_names_stay_on_one_short_line(traffic, watch):
    traffic(1, 0, denied=40, tool="\x1b[2J\n" + "x" * 200)
    [finding] = watch("deny_rate")
    assert finding.title.isprintable()
    assert len(finding.title) < 160


class TestVanishedDenials:
    DEPLOYS = (Deployed("default@7", ago(20)),)

    @pytest.fixture(autouse=True)
    def steady_denials(self, traffic):
        traffic(200, 20, allowed=1800, denied=200, reason="tool_not_allowed")

    def test_it_pages_when_they_stop_after_a_deploy(self, traffic, watch):
        traffic(19, 0, allowed=400)
        assert watch("vanished_denials") == []
        [finding] = watch("vanished_denials", deploys=self.DEPLOYS)
        assert finding.severity == "page"
        assert "stopped after default@7: 0 in 400 calls, where about 40" in finding.title

    @pytest.mark.parametrize(("allowed", "denied"), [(360, 40), (50, 0)])
    def test_it_is_quiet_while_they_go_on_or_few_are_due(self, traffic, watch, allowed, denied):
        traffic(19, 0, allowed=allowed, denied=denied, reason="tool_not_allowed")
        assert watch("vanished_denials", deploys=self.DEPLOYS) == []
