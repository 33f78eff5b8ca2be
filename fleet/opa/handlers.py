"""The console's side of OPA's bundle and status APIs."""

import asyncio
import re
import time
from functools import lru_cache

import msgspec
from django.db import transaction

from fleet.delivery.handlers import LARGE_BODIES, next_state, runner_token
from fleet.delivery.service import control_plane
from fleet.opa.bundles import POLICY_DIGEST, build_bundle
from fleet.opa.configuration import opa_configuration
from fleet.opa.queries import HELD
from fleet.opa.statuses import Status, StatusReport
from fleet.states.issuing import ensure_fleet
from sandwatch.control.messages import MAX_WAIT_SECONDS
from sandwatch.control.state import State
from sandwatch.signatures import Signed
from trust.errors import Unavailable
from trust.http.inbound import Request, Response

# With any other type, OPA gives up long polling.
BUNDLE_TYPE = "application/vnd.openpolicyagent.bundles"
# A report is some 60 KB, nearly all of it metrics.
MAX_STATUS_BYTES = 2 * 1024 * 1024

_ETAG = re.compile(r'"([0-9]{1,15})-([0-9a-f]+)"')
_WAIT = re.compile(r"\bwait=([0-9]{1,9})")


async def configuration(request: Request) -> Response:
    """Get a ready OPA configuration for the token's runner, as YAML."""
    token = await runner_token(request)
    text = opa_configuration(token.fleet, token.actor.name)
    return Response(200, text.encode(), "application/yaml")


async def bundle(request: Request) -> Response:
    """Get the desired state as a signed OPA bundle.

    With `If-None-Match` and `Prefer: wait=N`, wait up to 20 seconds for a later one.
    """
    token = await runner_token(request)
    await request.body(0)
    held, seconds = _held_revision(request), MAX_WAIT_SECONDS
    if held:
        wait = _WAIT.search(request.headers.get("prefer", ""))
        seconds = int(wait[1]) if wait else 0
    else:
        await control_plane().enrolments.run(transaction.atomic(ensure_fleet), token.fleet)
    deadline = time.monotonic() + min(seconds, MAX_WAIT_SECONDS)
    signed = await next_state(request, token.fleet, held, seconds)
    while signed is not None and await control_plane().opa_held.submit(None):
        if not held:
            raise Unavailable(HELD)
        # The release issues a state, which ends this wait.
        withheld = _state_in(signed).revision
        signed = await next_state(request, token.fleet, withheld, deadline - time.monotonic())
    if signed is None:
        if not held:
            raise Unavailable("The fleet's state cannot be read; try again.")
        return Response(304, content_type=BUNDLE_TYPE, headers=_etag(held))
    state = _state_in(signed)
    archive = await asyncio.to_thread(build_bundle, state, token.actor.name)
    return Response(200, archive, BUNDLE_TYPE, _etag(state.revision))


async def status(request: Request) -> Response:
    """Take OPA's status report, which enrols it, renews its lease and confirms its revision."""
    token = await runner_token(request)
    with LARGE_BODIES.metered(request, str(token.pk)) as metered:
        report = StatusReport(token, await metered.json(Status, MAX_STATUS_BYTES))
    await control_plane().opa_statuses.submit(report)
    return Response(204)


def _etag(revision: int) -> dict[str, str]:
    return {"ETag": f'"{revision}-{POLICY_DIGEST}"', "Cache-Control": "private, no-cache"}


def _held_revision(request: Request) -> int:
    """Only later states are sent, since OPA would load an earlier one."""
    tags: list[tuple[str, str]] = _ETAG.findall(request.headers.get("if-none-match", ""))
    # One with another version's policy is half a step behind the same revision with ours.
    return max([0, *(int(revision) - (digest != POLICY_DIGEST) for revision, digest in tags)])


@lru_cache(maxsize=16)
def _state_in(signed: bytes) -> State:
    payload = msgspec.json.decode(signed, type=Signed).envelope.payload
    return msgspec.json.decode(payload, type=State)
