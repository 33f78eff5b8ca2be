from datetime import timedelta
from random import Random

import pytest

from ingest.detectors.memory import PassingMemory
from sandwatch.events import Redaction
from tests.ingest.detectors.conftest import NOW, context_of, event

WHO = {"tenant": "acme", "session": "s-1", "user": "u-1"}
RESTRICTED = WHO | {"type": "retrieval", "resource": "doc/481", "sensitivity": "restricted"}
SEND = WHO | {"type": "egress", "destination": "drop.example:443", "bytes_out": 4000}


class TestMix:
    @pytest.fixture(autouse=True)
    def usual_mix(self, store):
        random = Random(1)
        tools = random.choices(["search", "python", "shell"], [6, 3, 1], k=3600)
        store.write([event(random.uniform(0, 180), tool=tool) for tool in tools])

    def test_a_shift_is_a_ticket_that_names_the_tool(self, traffic, watch):
        assert watch("tool_mix") == []
        for session in "abc":
            traffic(3, 0, allowed=50, tool="sql_query", session=session)
        [finding] = watch("tool_mix")
        assert (finding.severity, finding.culprit) == ("ticket", {"tool": "sql_query"})

    @pytest.mark.parametrize(("ended", "calm"), [(0, False), (2, True)])
    def test_it_is_calm_once_the_usual_mix_is_back(self, traffic, readings, ended, calm):
        traffic(ended + 1, ended, allowed=150, tool="sql_query")
        [reading] = readings("tool_mix")
        assert reading.calm == calm
        assert reading.finding.span.end - reading.finding.span.start <= timedelta(minutes=2)

    def test_one_busy_session_is_no_shift(self, traffic, watch):
        traffic(3, 0, allowed=150, tool="sql_query", session="a")
        assert watch("tool_mix") == []

    def test_results_are_not_calls(self, traffic, watch):
        traffic(3, 0, undecided=150, tool="sql_query", type="tool_result")
        assert watch("tool_mix") == []


class TestSequence:
    def test_a_restricted_read_then_a_send_pages_with_both_as_samples(self, follow):
        read, send = event(2, **RESTRICTED), event(0, **SEND)
        assert follow("tool_sequence", read) == []
        [finding] = follow("tool_sequence", send)
        assert finding.severity == "page"
        assert "read the restricted doc/481, and 2 min later sent" in finding.title
        assert [sample.id for sample in finding.samples] == [read.id, send.id]

    def test_a_secret_in_a_result_counts_as_a_read(self, follow):
        found = [Redaction(kind="password", fingerprint="ab12")]
        read = event(1, type="tool_result", tool="read_file", redactions=found, **WHO)
        assert "read a secret" in follow("tool_sequence", read, event(0, **SEND))[0].title

    def test_a_read_that_is_reported_after_its_send_still_counts(self, follow):
        follow("tool_sequence", event(0, **SEND))
        assert len(follow("tool_sequence", event(1, **RESTRICTED))) == 1

    @pytest.mark.parametrize(
        "events",
        [
            [event(2, **SEND), event(1, **RESTRICTED)],
            [event(90, **RESTRICTED), event(0, **SEND)],
            [event(1, **RESTRICTED, decision="deny"), event(0, **SEND)],
            [event(1, **RESTRICTED), event(0, **SEND | {"session": "s-2"})],
        ],
        ids=["other order", "long before", "read denied", "other session"],
    )
    def test_what_is_no_chain(self, follow, events):
        assert follow("tool_sequence", *events) == []

    def test_tags_alone_never_page(self, follow):
        tags = {"vault": ["reads_secrets"], "mail": ["sends_outside"]}
        calls = [event(1, tool="vault", **WHO), event(0, tool="mail", **WHO)]
        assert [f.severity for f in follow("tool_sequence", *calls, tool_tags=tags)] == ["ticket"]

    def test_tagged_tools_that_sessions_often_combine_are_reported_once(self, follow):
        tags = {"shell": ["reads_secrets", "sends_outside"]}
        calls = [event(tool="shell", session=f"s-{n}") for n in range(50) for _ in range(3)]
        assert len(follow("tool_sequence", *calls, tool_tags=tags)) == 1

    def test_repeated_denials_then_an_allow(self, follow):
        denials = [event(1, tool="shell", decision="deny", **WHO) for _ in range(4)]
        [finding] = follow("tool_sequence", *denials, event(tool="shell", decision="allow", **WHO))
        assert "denied 4 times in a row, then allowed shell" in finding.title
        granted = event(tool="shell", decision="allow", grant="g-1", **WHO)
        assert follow("tool_sequence", *denials, granted) == []

    def test_denials_of_many_other_tools_do_not_hide_them(self, follow):
        noise = [event(2, tool=f"t-{n}", decision="deny", **WHO) for n in range(60)]
        denials = [event(1, tool="shell", decision="deny", **WHO) for _ in range(4)]
        allowed = event(tool="shell", decision="allow", **WHO)
        assert len(follow("tool_sequence", *noise, *denials, allowed)) == 1

    def test_an_old_restricted_read_does_not_hide_a_later_chain_of_tags(self, follow):
        tags = {"vault": ["reads_secrets"], "mail": ["sends_outside"]}
        calls = [event(1, tool="vault", **WHO), event(0, tool="mail", **WHO)]
        assert len(follow("tool_sequence", event(45, **RESTRICTED), *calls, tool_tags=tags)) == 1

    def test_a_rare_step_supports_a_finding_and_raises_none(self, follow):
        usual = [
            event(9, tool=t, session=f"u-{n}") for n in range(150) for t in ("search", "python")
        ]
        odd = [event(3, tool="search", **WHO), event(3, tool="zip", **WHO)]
        assert follow("tool_sequence", *usual, *odd) == []
        [finding] = follow("tool_sequence", event(1, **RESTRICTED), event(0, **SEND))
        assert finding.support == ["search → zip is taken by at most 1% of sessions."]


class TestUnexpected:
    @pytest.mark.parametrize(
        ("field", "history", "severity"),
        [("session", 20, "ticket"), ("user", 50, "ticket"), ("endpoint", 200, "page")],
    )
    def test_a_first_call_after_a_history_of_none(self, follow, field, history, severity):
        follow("unexpected_tool", *(event(5, type="input", **{field: "x"}) for _ in range(history)))
        [finding] = follow("unexpected_tool", event(tool="shell", **{field: "x"}))
        assert finding.severity == severity
        assert f"after {history} events without a tool call" in finding.title
        assert follow("unexpected_tool", event(tool="shell", **{field: "x"})) == []

    def test_a_first_call_whose_result_arrives_before_it(self, follow):
        follow("unexpected_tool", *(event(5, type="input", session="x") for _ in range(20)))
        found = follow("unexpected_tool", event(type="tool_result", tool="shell", session="x"))
        found += follow("unexpected_tool", event(1, tool="shell", session="x"))
        assert len(found) == 1

    def test_who_has_called_a_tool_is_remembered_for_as_long_as_it_is_active(self):
        memory = PassingMemory()

        def show(hours, *events):
            context = context_of("unexpected_tool", memory, now=NOW + timedelta(hours=hours))
            memory.forget(context.now)
            return list(context.detector.follow(events, context))

        for hours in (0, 20):
            show(hours, event(tool="shell", session="x"))
        show(25, *(event(type="input", session="x") for _ in range(20)))
        assert show(26, event(tool="shell", session="x")) == []

    def test_a_newcomer_has_no_history(self, follow):
        assert (
            follow("unexpected_tool", event(1, type="input", **WHO), event(tool="ls", **WHO)) == []
        )
