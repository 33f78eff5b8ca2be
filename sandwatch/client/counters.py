"""What budgets and throttles count. Each process counts for itself, in bounded memory."""

import hashlib
import threading
from collections import Counter, OrderedDict
from dataclasses import replace

from sandwatch.control.state import State
from sandwatch.policy.calls import Call
from sandwatch.policy.toggles import THROTTLES, cost, covers

# A session takes one, and one more for each tool that it has called.
MAX_COUNTS = 100_000
WINDOW_SECONDS = 60


class Counters:
    def __init__(self, parent: "Counters | None") -> None:
        # Held from `fill` to `charge`, so that two threads cannot both take the last call.
        # Re-entrant, as the host may check from a signal handler.
        self.lock = threading.RLock()
        # The count that was used longest ago comes first.
        self._calls: OrderedDict[bytes, int] = parent._calls if parent else OrderedDict()
        # By throttle, then by second.
        self._use: dict[str, Counter[int]] = parent._use if parent else {}

    def fill(self, state: State, call: Call) -> Call:
        """Return the call with its counters."""
        now = int(call.time.timestamp())
        self._use = {t.id: self._recent(t.id, now) for t in state.toggles if t.kind in THROTTLES}
        in_session, of_tool = [self._touch(key) for key in _keys(call)] or (0, 0)
        return replace(
            call,
            session_calls=in_session,
            session_tool_calls=of_tool,
            throttle_use={throttle: use.total() for throttle, use in self._use.items()},
        )

    def charge(self, state: State, call: Call) -> None:
        """Count a call that was allowed."""
        for toggle in state.toggles:
            if toggle.id in self._use and covers(toggle, call):
                self._use[toggle.id][int(call.time.timestamp())] += cost(toggle, call)
        for key in _keys(call):
            self._calls[key] = self._calls.get(key, 0) + 1
        while len(self._calls) > MAX_COUNTS:
            self._calls.popitem(last=False)

    def _recent(self, throttle: str, now: int) -> Counter[int]:
        # Either way, or a clock that was set back would keep a throttle spent.
        use = self._use.get(throttle, Counter())
        return Counter({then: n for then, n in use.items() if abs(now - then) <= WINDOW_SECONDS})

    def _touch(self, key: bytes) -> int:
        """A session that goes on being refused is not forgotten, which would renew its budget."""
        if key in self._calls:
            self._calls.move_to_end(key)
        return self._calls.get(key, 0)


def _keys(call: Call) -> list[bytes]:
    if call.type != "tool_call" or not call.session:
        return []
    names = [(call.tenant, call.session), (call.tenant, call.session, call.tool)]
    return [hashlib.blake2b(repr(name).encode(), digest_size=16).digest() for name in names]
