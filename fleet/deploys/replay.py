"""What a proposal would have done to the last seven days of calls.

Both sides are judged by the runners' own decision function, without toggles and grants: those
stay in force across deploys, and would hide what the bundle does once they end.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast

from fleet.bundles.models import bundle_of
from fleet.deploys.budgets import replay_in_order, sessions_near_budgets
from fleet.deploys.proposals import Proposal
from fleet.deploys.traffic import Shape, Traffic
from sandwatch.control.state import Mode, Policy, State
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.decision import Call, decide
from trust.scope import Scope

MAX_ROWS = 100
MAX_USERS = 5

UNNAMED = "The event does not name its tool or destination, or names it only redacted."
NO_ROLE = "Its source does not report the role or endpoint on which the answer depends."
CONFIRMATION = "The answer depends on whether a person would confirm the call."
TOO_MANY = "Its session may pass a budget, and there are too many such calls to replay in order."


@dataclass(frozen=True, kw_only=True)
class Affected:
    """Calls that agree in these fields, and whose answer changes."""

    type: str
    tool: str
    destination: str
    role: str
    endpoint: str
    tenant: str
    # Why they would be denied or, if newly allowed, why they were.
    reason: str
    calls: int
    user_count: int
    # Those with the most calls.
    users: list[str]


@dataclass(frozen=True, kw_only=True)
class Replay:
    start: datetime
    end: datetime
    # The fleet observes before and after, so these are the answers that enforcing would give.
    hypothetical: bool
    calls: int
    newly_denied: int
    newly_allowed: int
    unjudged: int
    # By a sentence that says why.
    unjudged_reasons: dict[str, int]
    # The MAX_ROWS with the most calls.
    denied: list[Affected]
    allowed: list[Affected]


def replay(scope: Scope, proposal: Proposal) -> Replay:
    """It reads the event store, so never call it while holding the state lock."""
    hypothetical = proposal.mode == proposal.base_mode == "observe"
    modes = ("enforce", "enforce") if hypothetical else (proposal.base_mode, proposal.mode)
    before = state_with(bundle_of(proposal.base_version), modes[0])
    after = state_with(proposal.bundle, modes[1])
    traffic, tally = Traffic.recent(scope, proposal.fleet), _Tally(before, after)
    shapes = traffic.shapes()
    total = shapes.total()
    for sessions, in_order in sessions_near_budgets(traffic, before, after):
        among = traffic.only(session=sessions, type=["tool_call"])
        apart = among.shapes()
        shapes -= apart
        if in_order:
            for shape, calls in replay_in_order(among, before, after):
                tally.add(shape, calls, 1)
        else:
            for shape, count in apart.items():
                tally.add_unordered(shape, shape.call(traffic.end), count)
    for shape, count in shapes.items():
        call = shape.call(traffic.end)
        tally.add(shape, (call, call) if call else None, count)
    denied, allowed = tally.changed[False], tally.changed[True]
    return Replay(
        start=traffic.start,
        end=traffic.end,
        hypothetical=hypothetical,
        calls=total,
        newly_denied=denied.total(),
        newly_allowed=allowed.total(),
        unjudged=tally.unjudged.total(),
        unjudged_reasons=dict(tally.unjudged),
        denied=_rows(denied.items()),
        allowed=_rows(allowed.items()),
    )


class _Tally:
    def __init__(self, before: State, after: State) -> None:
        self._states = (before, after)
        # By the new answer: whether the calls are allowed.
        self.changed: dict[bool, Counter[tuple[Shape, str]]] = defaultdict(Counter)
        self.unjudged: Counter[str] = Counter()

    def add(self, shape: Shape, calls: tuple[Call, Call] | None, count: int) -> None:
        """`calls` is the call as each side sees it: their budgets may be spent differently."""
        if calls is None:
            self.unjudged[UNNAMED] += count
        elif self._lacks_role(shape):
            self.unjudged[NO_ROLE] += count
        else:
            change, unconfirmed = self._change(calls, True), self._change(calls, False)
            # A call that is opened only on confirmation is opened all the same.
            if change:
                self.changed[change[0]][shape, change[1]] += count
            elif unconfirmed:
                self.unjudged[CONFIRMATION] += count

    def add_unordered(self, shape: Shape, call: Call | None, count: int) -> None:
        """Without their order, calls can be judged only if no budget has a say in the answer."""
        if call:
            spent = replace(call, session_calls=sys.maxsize, session_tool_calls=sys.maxsize)
            cases = [(was, now) for was in (call, spent) for now in (call, spent)]
            if len({self._change(calls, True) for calls in cases}) > 1:
                self.unjudged[TOO_MANY] += count
                return
        self.add(shape, (call, call) if call else None, count)

    def _change(self, calls: tuple[Call, Call], confirmed: bool) -> tuple[bool, str] | None:
        was, now = (
            decide(state, replace(call, confirmed=confirmed))
            for state, call in zip(self._states, calls, strict=True)
        )
        return None if was.allowed == now.allowed else (now.allowed, was.reason or now.reason)

    def _lacks_role(self, shape: Shape) -> bool:
        """Our own client decides on what it reports, so its events leave nothing out."""
        if shape.source == "native" or shape.type != "tool_call" or (shape.role and shape.endpoint):
            return False
        tools = [
            state.policy.bundle.tools.get(shape.tool) for state in self._states if state.policy
        ]
        return any(
            not tool.admits(shape.role, shape.endpoint)
            and (not shape.role or not tool.roles.keys().isdisjoint({shape.role, "*"}))
            for tool in tools
            if tool
        )


def state_with(bundle: Bundle | None, mode: str) -> State:
    policy = Policy(label="", bundle=bundle) if bundle else None
    return State(fleet="", revision=0, policy=policy, mode=cast(Mode, mode))


def _rows(changed: Iterable[tuple[tuple[Shape, str], int]]) -> list[Affected]:
    users: dict[tuple[Shape, str], Counter[str]] = defaultdict(Counter)
    for (shape, reason), count in changed:
        users[shape._replace(user="", source=""), reason][shape.user] += count
    rows = [
        Affected(
            type=shape.type,
            tool=shape.tool,
            destination=shape.destination,
            role=shape.role,
            endpoint=shape.endpoint,
            tenant=shape.tenant,
            reason=reason,
            calls=counts.total(),
            user_count=len(counts.keys() - {""}),
            users=[user for user, _ in counts.most_common() if user][:MAX_USERS],
        )
        for (shape, reason), counts in users.items()
    ]
    return sorted(rows, key=lambda row: -row.calls)[:MAX_ROWS]
