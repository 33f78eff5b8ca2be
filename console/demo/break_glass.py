"""Break-glass in the demo: one grant played from request to review, and an emergency."""

import threading
import time
from collections.abc import Iterable
from random import Random

from console.demo.people import cast
from console.demo.scripts import GRANTEE
from console.demo.world import new_session
from fleet.grants.actions import approve_grant, request_grant, revoke_grant
from fleet.grants.models import Grant
from fleet.grants.queries import list_grants
from fleet.reviews.actions import review_exception
from fleet.states.queries import get_fleet
from sandwatch.client import Client
from trust.actors import DEFAULT_FLEET, SYSTEM, Role

_HOST = "ledger.rates.example:5432"
_QUERIES = [
    "SELECT id, total FROM charges WHERE order_id = 7731",
    "SELECT id, status FROM refunds WHERE charge_id IN (90412, 90413)",
    "SELECT count(*) FROM charges WHERE duplicate_of IS NOT NULL",
]
_DELIVERY_SECONDS = 30


def declare_emergency() -> None:
    request_grant(
        cast(Role.RESPONDER),
        kind=Grant.Kind.SANDBOX,
        reason="Refunds are stuck, and no approver answers.",
        minutes=15,
        fleet=DEFAULT_FLEET,
        tenant=GRANTEE["tenant"],
        user=GRANTEE["user"],
        tools=["sql_query"],
        emergency=True,
    )


def play_break_glass(clients: list[Client], stopping: threading.Event) -> None:
    if list_grants(SYSTEM, open=False).exists():
        return
    responder, approver = cast(Role.RESPONDER), cast(Role.APPROVER)
    context = new_session(Random(0), "globex", "support")
    grant, _ = request_grant(
        responder,
        kind=Grant.Kind.SANDBOX,
        reason="Customers were charged twice, and support has to find out which.",
        minutes=30,
        fleet=DEFAULT_FLEET,
        tenant=context["tenant"],
        user=context["user"],
        tools=["sql_query"],
        hosts=[_HOST],
    )
    _hear_from(clients, stopping)
    approve_grant(approver, grant.pk, reason="One user, read-only queries, half an hour.")
    _hear_from(clients, stopping)
    for number, query in enumerate(_QUERIES):
        call = context | {"call": f"c-ledger-{number}"}
        if clients[0].check("sql_query", excerpt=query, **call):
            clients[0].check_egress(_HOST, bytes_out=len(query), tool="sql_query", **call)
    grant = revoke_grant(responder, grant.pk, reason="The charges are found.")
    _hear_from(clients, stopping)
    if grant.exception_id:
        note = "Three queries on charges and refunds, as the reason says."
        review_exception(approver, grant.exception_id, note=note)


def _hear_from(clients: Iterable[Client], stopping: threading.Event) -> None:
    """Wait until each obeys the latest state and has sent an event, so that the log is whole."""
    revision, deadline = (
        get_fleet(SYSTEM, DEFAULT_FLEET).revision,
        time.monotonic() + _DELIVERY_SECONDS,
    )
    for client in clients:
        while (client.revision or 0) < revision and time.monotonic() < deadline:
            if stopping.wait(0.05):
                return
        client.emit("other", reason="heartbeat")
        client.flush()
