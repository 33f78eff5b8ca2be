"""Which tools are called, and in what order."""

from dataclasses import dataclass
from typing import Any

from django.http import HttpRequest, HttpResponse

from console.pages.access import page
from console.pages.breakdowns import narrowed
from console.pages.filtering import filtered_page
from console.pages.marks import marks_in
from console.pages.mixes import mix_chart
from console.pages.selections import Selection
from console.pages.signals.anomalies import anomalies_in
from console.pages.signals.brakes import brake_url
from console.pages.traces import trace_url
from fleet.toggles.kinds import Kind
from ingest.sequences import Transition, tool_sequences
from ingest.store.interface import OVERFLOW, Group, Totals
from trust.actors import Actor

_TOOLS = 25
_TRANSITIONS = 8


@dataclass(frozen=True)
class ToolRow:
    name: str
    totals: Totals
    share: float
    # None if the period before had no calls at all.
    share_before: float | None
    among: Selection

    @property
    def selection(self) -> Selection:
        return narrowed(self.among, {"tool": self.name})

    @property
    def disable_url(self) -> str:
        is_named = self.name not in ("", OVERFLOW)
        return brake_url(self.among, Kind.DISABLE_TOOL, self.name) if is_named else ""


@page()
def tools(request: HttpRequest, actor: Actor) -> HttpResponse:
    return filtered_page(request, actor, "pages/signals/tools.html", _read)


def _read(selection: Selection) -> dict[str, Any]:
    calls, marks = selection.having(type="tool_call"), marks_in(selection.actor, selection.period)
    groups = calls.over_time("tool")
    rows, sequences = _mix(calls, groups), tool_sequences(calls.actor, calls.where)
    common, rest = sequences.transitions[:_TRANSITIONS], sequences.transitions[_TRANSITIONS:]
    return {
        "selection": calls,
        "anomalies": anomalies_in(calls, "tool_mix", "tool_sequence", "unexpected_tool"),
        "chart": mix_chart(calls, "tool", groups, marks, blank="No calls"),
        "calls": sum(row.totals.events for row in rows),
        "rows": rows[:_TOOLS],
        "left_out": len(rows[_TOOLS:]),
        "sequences": sequences,
        "common": _linked(common),
        "rare": _linked(rest[::-1][:_TRANSITIONS]),
    }


def _mix(calls: Selection, groups: list[Group]) -> list[ToolRow]:
    """A tool that is no longer called is a shift too, so it keeps its row."""
    now, before = _by_tool(groups), _by_tool(calls.previous.groups("tool"))
    whole, whole_before = (sum(t.events for t in each.values()) for each in (now, before))
    rows = [
        ToolRow(
            name,
            now.get(name, Totals()),
            now.get(name, Totals()).events / whole,
            before.get(name, Totals()).events / whole_before if whole_before else None,
            calls,
        )
        for name in (now | before if whole else ())
    ]
    return sorted(rows, key=lambda row: (-row.totals.events, row.name))


def _by_tool(groups: list[Group]) -> dict[str, Totals]:
    totals: dict[str, Totals] = {}
    for group in groups:
        totals[group.key[0]] = totals.get(group.key[0], Totals()) + group.totals
    return totals


def _linked(transitions: list[Transition]) -> list[tuple[Transition, str]]:
    return [(each, trace_url(each.session, each.tenant, each.time)) for each in transitions]
