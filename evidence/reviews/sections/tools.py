"""Which tools are called, and which follows which within a session."""

from collections import Counter, defaultdict
from datetime import datetime
from itertools import islice, pairwise
from sys import intern

from evidence.reviews.comparison import Comparison, named, shifts, table
from evidence.reviews.format import Highlight, Metric, Row, Section, Value
from evidence.reviews.frames import Frame
from evidence.reviews.values import count, rate
from ingest.sequences import in_order
from sandwatch.plurals import counted

# No rollup knows the order of calls, so they are read one by one.
MAX_CALLS_READ = 200_000
_NO_CALLS = "no tool_call events"
_NO_SESSIONS = "no session with two tool calls"


def tools(both: Comparison) -> Section:
    now, before = both.now, both.before
    calls = both.metric("tool_calls", "Tool calls", _calls, now.path(type="tool_call"))
    mix, earlier = calls_by_tool(now), calls_by_tool(before)
    shares = [
        Row(
            [named(tool), *(rate(each[tool], each.total(), _NO_CALLS) for each in (mix, earlier))],
            now.path(type="tool_call", tool=tool),
        )
        for tool in sorted(mix | earlier, key=lambda tool: (-mix[tool], tool))
    ]
    pairs, known = _sequences(now), _sequences(before)
    new = {pair for pair in pairs if known and pair not in known}
    sequences = [
        Row(
            [
                " → ".join(pair),
                count(pairs[pair]),
                count(known[pair], "" if known else _NO_SESSIONS),
            ]
        )
        for pair in sorted(pairs, key=lambda pair: (pair not in new, -pairs[pair], pair))
    ]
    unseen = count(len(new), "" if pairs and known else f"{_NO_SESSIONS} in one of the periods")
    told = shifts(calls)
    if earlier and (added := sorted(mix.keys() - earlier.keys() - {""})):
        names = ", ".join(tool[:60] for tool in added[:5])
        text = f"Called now and not before: {counted(len(added), 'tool')} ({names})."
        told.append(Highlight("changed", text, now.path(type="tool_call", tool=added[:5])))
    sampled = max(mix.total(), earlier.total()) > MAX_CALLS_READ
    sample = f"Sequences are from the newest {MAX_CALLS_READ:,} calls of each period."
    return Section(
        key="tools",
        title="Tool mix and sequences",
        highlights=told,
        metrics=[calls, Metric("new_sequences", "Sequences not seen before", unseen)],
        charts=[both.chart(calls.label, _calls, type="tool_call")],
        tables=[
            table(
                "mix",
                "Mix",
                ["Tool", "Share of calls", "Before"],
                shares,
                f"Not measured: {_NO_CALLS}.",
            ),
            table(
                "sequences",
                "Sequences, new ones first",
                ["Sequence", "Times", "Before"],
                sequences,
                f"Not measured: {_NO_SESSIONS}.",
            ),
        ],
        caveats=[sample] if sampled else [],
    )


def tool_metric(both: Comparison, tool: str) -> Metric:
    def measure(frame: Frame) -> Value:
        return count(calls_by_tool(frame)[tool], "" if calls_by_tool(frame) else _NO_CALLS)

    path = both.now.path(type="tool_call", tool=tool)
    return both.metric(f"tool_calls.tool={tool}", f"Calls of {named(tool)}", measure, path)


def calls_by_tool(frame: Frame) -> Counter[str]:
    groups = frame.by("tool", type=["tool_call"])
    return Counter({tool: totals.events for (tool,), totals in groups.items()})


def _calls(frame: Frame) -> Value:
    return count(frame.totals(type=["tool_call"]).events, frame.silence)


def _sequences(frame: Frame) -> Counter[tuple[str, str]]:
    sessions: dict[tuple[str, str], list[tuple[tuple[datetime, int], str]]] = defaultdict(list)
    for call in islice(frame.events("tool_call"), MAX_CALLS_READ):
        if call.session and call.tool:
            sessions[call.tenant, call.session].append((in_order(call), intern(call.tool)))
    return Counter(
        pair for calls in sessions.values() for pair in pairwise(tool for _, tool in sorted(calls))
    )
