"""The part of a replay in which order matters: sessions that may run into a budget."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from fleet.deploys.traffic import Shape, Traffic
from sandwatch.control.state import State
from sandwatch.policy.decision import Call, decide

# No more events than this are read one by one.
MAX_IN_ORDER = 20_000
_SESSIONS_A_QUERY = 2000


def sessions_near_budgets(traffic: Traffic, *states: State) -> Iterator[tuple[list[str], bool]]:
    """Batches of sessions with more calls than some budget, and whether each fits the cap."""
    bundles = [s.policy.bundle for s in states if s.policy and s.mode == "enforce"]
    # By tool, with None for all tools together.
    budgets = [(None, bundle.calls_per_session) for bundle in bundles] + [
        (name, tool.calls_per_session) for bundle in bundles for name, tool in bundle.tools.items()
    ]
    lowest: dict[str | None, int] = {}
    for name, budget in budgets:
        if budget is not None:
            lowest[name] = min(budget, lowest.get(name, budget))
    if not lowest:
        return
    calls: Counter[tuple[str, str | None]] = Counter()
    for (session, tool), count in (
        traffic.only(type=["tool_call"]).counts("session", "tool").items()
    ):
        calls.update({(session, tool): count, (session, None): count})
    over = {session for (session, name), n in calls.items() if session and n > lowest.get(name, n)}
    batches: dict[bool, list[str]] = {True: [], False: []}
    room = MAX_IN_ORDER
    for size, session in sorted((calls[session, None], session) for session in over):
        room -= size
        batches[room >= 0].append(session)
    for in_order, sessions in batches.items():
        for index in range(0, len(sessions), _SESSIONS_A_QUERY):
            yield sessions[index : index + _SESSIONS_A_QUERY], in_order


def replay_in_order(
    traffic: Traffic, before: State, after: State
) -> Iterator[tuple[Shape, tuple[Call, Call] | None]]:
    """Each call as either side would see it, with the budget that side had spent by then."""
    history = [(Shape.of(event), event.session) for event in traffic.events()]
    old, new = _Spending(before), _Spending(after)
    for shape, session in reversed(history):
        if call := shape.call(traffic.end):
            call = replace(call, session=session, confirmed=True)
        yield shape, (old.take(call), new.take(call)) if call else None


class _Spending:
    def __init__(self, state: State) -> None:
        self._state = state
        self._allowed: Counter[tuple[str, ...]] = Counter()

    def take(self, call: Call) -> Call:
        session, tool = (call.tenant, call.session), (call.tenant, call.session, call.tool)
        call = replace(
            call, session_calls=self._allowed[session], session_tool_calls=self._allowed[tool]
        )
        if decide(self._state, call):
            self._allowed.update([session, tool])
        return call
