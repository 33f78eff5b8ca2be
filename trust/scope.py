"""Which tenants' data a read or an action may touch."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Scope:
    """`tenants` is None for the whole install. Rows with no tenant belong to the whole install."""

    tenants: frozenset[str] | None

    @classmethod
    def of(cls, tenants: Iterable[str] | None) -> "Scope":
        return cls(None if tenants is None else frozenset(tenants))

    def covers(self, tenant: str) -> bool:
        return self.tenants is None or tenant in self.tenants

    def includes(self, other: "Scope") -> bool:
        return self.tenants is None or (other.tenants is not None and other.tenants <= self.tenants)

    def as_list(self) -> list[str] | None:
        return None if self.tenants is None else sorted(self.tenants)

    def lookup(self) -> dict[str, frozenset[str]]:
        """Arguments for `QuerySet.filter` on a model with a `tenant` column."""
        return {} if self.tenants is None else {"tenant__in": self.tenants}


EVERYTHING = Scope(None)
