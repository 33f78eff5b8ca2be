import pytest

from ingest.store import cuts

HOUR = 3600


@pytest.fixture
def read(signed_in):
    client = signed_in("viewer")
    return lambda query="": client.get(f"/denies?{query}")


def test_each_feed_has_its_own_rate(read, send):
    send(18, decision="allow")
    send(2, decision="deny")
    send(1, type="egress", decision="allow")
    send(3, type="egress", decision="deny")
    context = read().context
    feeds = [(feed.name, feed.share.denied, feed.share.decided) for feed in context["feeds"]]
    assert feeds == [("tool_call/native", 2, 20), ("egress/native", 3, 4)]
    assert context["history"].rate == 0.1
    assert read("feed=egress/native").context["history"].rate == 0.75


def test_a_feed_of_denials_only_gets_counts(read, send):
    send(7, decision="deny", source="opa", reason="no")
    send(1, decision="allow")
    reply = read()
    assert "This feed reports denials only" in reply.text
    assert ">100%<" not in reply.text
    assert 'id="chart-rate"' not in reply.text
    assert reply.context["breakdowns"][0].shares[0].denied == 7


def test_a_feed_that_has_begun_to_deny_everything_keeps_its_rate(read, send):
    send(5, seconds=5 * HOUR, decision="allow")
    send(7, decision="deny")
    assert "<strong>100%</strong>" in read().text


@pytest.mark.parametrize("query", ["reason=budget", "reason=budget&decision=deny"])
def test_choosing_a_reason_keeps_the_denominator(read, send, query):
    send(6, decision="allow", role="analyst")
    send(1, decision="deny", role="analyst", reason="budget")
    send(3, decision="deny", role="analyst", reason="other")
    context = read(query).context
    assert context["history"].rate == 0.1
    assert set(context["rate_chart"].series[0].values) == {None, 0.1}
    assert [(each.denied, each.decided) for each in context["combined"].shares] == [(1, 10)]


def test_roles_stay_apart_when_endpoints_overflow(read, send, monkeypatch):
    monkeypatch.setattr(cuts, "MAX_ROWS", 2)
    for number in range(4):
        send(1, seconds=100, decision="deny", role="analyst", endpoint=f"/{number}")
    roles = read().context["breakdowns"][1]
    assert [(share.values, share.denied) for share in roles.shares] == [(("analyst",), 4)]


def test_rates_stand_beside_those_of_the_previous_period(read, send):
    send(3, seconds=HOUR + 100, decision="allow", role="analyst")
    send(1, seconds=HOUR + 100, decision="deny", role="analyst", reason="budget")
    send(2, seconds=100, decision="deny", role="analyst", reason="budget")
    send(1, seconds=100, decision="deny", role="analyst", reason="fresh")
    send(1, seconds=100, decision="allow", role="newcomer")
    context = read().context
    reasons, roles = (
        {share.values[0]: share.previous.rate for share in breakdown.shares}
        for breakdown in context["breakdowns"][:2]
    )
    assert reasons == {"budget": 0.25, "fresh": 0}
    assert roles == {"analyst": 0.25, "newcomer": None}
    chart = context["rate_chart"]
    assert chart.previous.index(0.25) == chart.series[0].values.index(0.75)


@pytest.fixture(autouse=True)
def still_clock(time_machine):
    time_machine.move_to("2026-03-02T10:00:30Z", tick=False)
