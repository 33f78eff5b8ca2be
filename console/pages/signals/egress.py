"""Where sandboxes connect to, and how much they send."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast, get_args

from django.http import HttpRequest, HttpResponse

from console.pages.access import page
from console.pages.charts import History
from console.pages.filtering import filtered_page
from console.pages.forms import chosen
from console.pages.marks import marks_in
from console.pages.selections import Selection
from console.pages.signals.anomalies import anomalies_in
from console.pages.signals.brakes import brake_url
from fleet.toggles.kinds import Kind
from fleet.toggles.models import SCOPES, Toggle
from fleet.toggles.queries import list_toggles
from ingest.destinations.queries import Domain, Order, list_domains
from ingest.store.interface import OVERFLOW
from sandwatch.policy.hosts import is_targeted, parse_destination
from trust.actors import Actor

_ROWS = 50
# More would make an address too long to send.
_MOST_LINKED = 20


@dataclass(frozen=True)
class DomainRow:
    domain: Domain
    among: Selection
    blocks: Sequence[Toggle]

    @property
    def selection(self) -> Selection:
        if self.domain.name == OVERFLOW:
            return self.among
        if len(self.domain.destinations) > _MOST_LINKED:
            return self.among.searching(self.domain.name)
        return self.among.having(destination=self.domain.destinations)

    @property
    def is_new(self) -> bool:
        first = self.domain.first_seen_at
        return first is not None and first >= self.among.period.start

    @property
    def host(self) -> str:
        """As a toggle names it; empty if none can."""
        name = self.domain.name
        host = f"[{name}]" if ":" in name else name
        return host if parse_destination(host) else ""

    @property
    def block(self) -> Toggle | None:
        """A toggle that takes in the whole domain, the widest first."""
        covering = [
            toggle
            for toggle in self.blocks
            if self.host
            and all(
                is_targeted(parse_destination(f"{self.host}:{p}"), toggle.target) for p in (80, 443)
            )
        ]
        return min(covering, key=_is_scoped, default=None)

    @property
    def is_blocked_everywhere(self) -> bool:
        return (block := self.block) is not None and not _is_scoped(block)

    @property
    def block_url(self) -> str:
        return brake_url(self.among, Kind.BLOCK_DESTINATION, self.host) if self.host else ""


@page()
def egress(request: HttpRequest, actor: Actor) -> HttpResponse:
    def read(selection: Selection) -> dict[str, Any]:
        order = cast(Order, chosen(request, "order", get_args(Order)))
        return _figures(selection.lacking(destination=[""]), order)

    return filtered_page(request, actor, "pages/signals/egress.html", read, own=["order"])


def _figures(outbound: Selection, order: Order) -> dict[str, Any]:
    actor, marks = outbound.actor, marks_in(outbound.actor, outbound.period)
    passed = outbound.lacking(decision=["deny"])
    requests = outbound.lacking(type=["tool_result"])
    sent, anomalies = History(passed, marks), anomalies_in(outbound, "egress")
    blocks = list(list_toggles(actor, in_force=True).filter(kind=Kind.BLOCK_DESTINATION))
    rows = [
        DomainRow(each, outbound, blocks) for each in list_domains(actor, outbound.where, order)
    ]
    return {
        "selection": outbound,
        "requests": requests,
        "passed": passed,
        "history": History(requests, marks),
        "before": History(requests.previous).totals,
        "sent": sent,
        "sent_before": History(passed.previous).totals.bytes_out,
        "has_bytes": sent.totals.bytes_out > 0 or "egress_bytes" in anomalies.measuring,
        "anomalies": anomalies,
        "order": order,
        "rows": rows[:_ROWS],
        "domains": len(rows),
        "new_domains": sum(row.is_new for row in rows),
        "left_out": len(rows[_ROWS:]),
    }


def _is_scoped(toggle: Toggle) -> bool:
    return any(getattr(toggle, name) for name in SCOPES)
