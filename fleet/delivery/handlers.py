"""The console's side of the control protocol."""

import asyncio

from fleet.delivery.service import control_plane
from fleet.metrics import WAITING_POLLS
from fleet.runners import enrolment, registration
from fleet.runners.reports import Report
from sandwatch.control.messages import (
    MAX_REPORT_BYTES,
    MAX_STATE_BYTES,
    MAX_WAIT_SECONDS,
    Confirmation,
    Enrolment,
    Goodbye,
    Poll,
    Registration,
)
from trust.errors import Unavailable
from trust.http.budget import Budget
from trust.http.inbound import Disconnected, Request, Response
from trust.tokens.models import Token

# For the two messages that may be larger than a confirmation.
LARGE_BODIES = Budget(
    total_bytes=16 * MAX_STATE_BYTES, sender_bytes=4 * MAX_STATE_BYTES, free_bytes=MAX_REPORT_BYTES
)


async def register(request: Request) -> Response:
    """With an enrolment token: get a name and a short-lived runner token, or renew them."""
    lane, header = control_plane().enrolments, request.headers.get("authorization", "")
    token = await lane.run(registration.enrolment_token, header)
    message = await request.json(Registration, MAX_REPORT_BYTES)
    return Response.json(await lane.run(registration.register, token, message))


async def enrol(request: Request) -> Response:
    """Join the token's fleet, and get its signed state."""
    token = await runner_token(request)
    with LARGE_BODIES.metered(request, str(token.pk)) as metered:
        message = await metered.json(Enrolment, MAX_STATE_BYTES)
        return Response.json(await control_plane().enrolments.run(enrolment.enrol, token, message))


async def poll(request: Request) -> Response:
    """Renew the lease, and wait for a state later than the one held."""
    token = await runner_token(request)
    message = await request.json(Poll, MAX_REPORT_BYTES)
    held = await control_plane().reports.submit(Report(token.pk, message))
    state = await next_state(request, token.fleet, held, message.wait_seconds)
    return Response(204) if state is None else Response(200, state)


async def confirm(request: Request) -> Response:
    """Say that a state is applied, or why it is not."""
    return await _report(request, Confirmation)


async def goodbye(request: Request) -> Response:
    """Give up the lease: this process runs no more calls."""
    return await _report(request, Goodbye)


async def runner_token(request: Request) -> Token:
    return await control_plane().tokens.submit(request.headers.get("authorization", ""))


async def next_state(request: Request, fleet: str, held: int, seconds: float) -> bytes | None:
    """Wait for a signed state above the revision held. The request's body must have been read."""
    with WAITING_POLLS.track_inprogress():
        state = await _wait(request, fleet, held, min(seconds, MAX_WAIT_SECONDS))
    if state is not None:
        await runner_token(request)  # It may have been revoked during the wait.
    return state


async def _report(request: Request, shape: type[Confirmation | Goodbye]) -> Response:
    token = await runner_token(request)
    message = await request.json(shape, MAX_REPORT_BYTES)
    await control_plane().reports.submit(Report(token.pk, message))
    return Response(204)


async def _wait(request: Request, fleet: str, held: int, seconds: float) -> bytes | None:
    plane = control_plane()
    state = asyncio.ensure_future(plane.watcher.state_after(fleet, held))
    # The body has been read, so the next message can only be the disconnection.
    left = asyncio.ensure_future(request.receive())
    stopping = asyncio.ensure_future(plane.stopping.wait())
    waits = (state, left, stopping)
    try:
        done, _ = await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    except asyncio.CancelledError:
        # A server that is stopped without a signal cancels us, and would answer 500 itself.
        done = {stopping}
    finally:
        for wait in waits:
            wait.cancel()
    if left in done:
        raise Disconnected
    if state in done:
        return state.result()
    if stopping in done:
        raise Unavailable("The server is stopping; try again.")
    return None
