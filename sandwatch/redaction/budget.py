"""Limits the work that one field of an event can cause.

Work is counted, not timed, so a field has the same fate on every machine and under any load.
A unit is roughly a microsecond's work.
"""

from contextvars import ContextVar
from typing import Self

from sandwatch.redaction.errors import OverBudgetError

_BASE = 400
# A short field may be all credentials, as a .env file is. A long one is mostly something else.
_DENSE_BYTES = 1024
_PER_DENSE_BYTE = 2.5
_PER_BYTE = 0.4


def allowance(size: int) -> float:
    return _BASE + min(size, _DENSE_BYTES) * _PER_DENSE_BYTE + size * _PER_BYTE


class Budget:
    """Within `with Budget(size)`, this thread may spend the allowance for `size` bytes."""

    def __init__(self, size: int) -> None:
        self.spent = 0.0
        self.limit = allowance(size)

    def __enter__(self) -> Self:
        self._token = _current.set(self)
        return self

    def __exit__(self, *exception: object) -> None:
        _current.reset(self._token)


_current: ContextVar[Budget | None] = ContextVar("redaction_budget", default=None)


def spend(units: float) -> None:
    """Count work against the budget in force, if there is one."""
    if budget := _current.get():
        budget.spent += units
        if budget.spent > budget.limit:
            raise OverBudgetError("the text takes too much work to examine")
