"""Many runners in one process. Each checks the signature, and both listens and polls."""

import asyncio
import multiprocessing
import secrets
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.synchronize import Event

import aiohttp
import msgspec
from aiohttp import web

from sandwatch.control import messages
from sandwatch.control.messages import PROOF_HEADER, Confirmation, Control, is_proven, proof
from sandwatch.control.state import DISABLE_TOOL, verify_state
from sandwatch.signatures import Signed
from sandwatch.tokens import pinned_root_hash

_INSTANCE = "bench"
_ENROL_SECONDS = 120


@dataclass(frozen=True)
class Runner:
    fleet: str
    token: str
    control: Control

    def apply(self, signed: Signed) -> Confirmation:
        held = verify_state(signed, root_hash=pinned_root_hash(self.token), fleet=self.fleet)
        return Confirmation(instance=_INSTANCE, revision=held.state.revision, hash=held.hash)


@contextmanager
def enrolled(
    console: str, fleet: str, tokens: Sequence[str], *, polls: bool = True
) -> Iterator[list[Runner]]:
    """A runner for each token. Its control URL ends in its place in the list."""
    context = multiprocessing.get_context("spawn")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, ready = f"http://127.0.0.1:{listener.getsockname()[1]}", context.Event()
        runners = [
            Runner(fleet, token, Control(f"{url}/{number}", secrets.token_bytes(32)))
            for number, token in enumerate(tokens)
        ]
        process = context.Process(target=_run, args=(console, listener, runners, polls, ready))
        process.start()
        try:
            if not ready.wait(_ENROL_SECONDS):
                raise RuntimeError("The runners did not enrol.")
            yield runners
        finally:
            process.kill()
            process.join()


def _run(
    console: str, listener: socket.socket, runners: list[Runner], polls: bool, ready: Event
) -> None:
    asyncio.run(_serve(console, listener, runners, polls, ready))


async def _serve(
    console: str, listener: socket.socket, runners: list[Runner], polls: bool, ready: Event
) -> None:
    async def take_push(request: web.BaseRequest) -> web.Response:
        runner, body = runners[int(request.path[1:])], await request.read()
        key = runner.control.key
        if not is_proven(key, "push", body, request.headers[PROOF_HEADER]):
            return web.Response(status=401)
        reply = msgspec.json.encode(runner.apply(msgspec.json.decode(body, type=Signed)))
        response = web.Response(body=reply, headers={PROOF_HEADER: proof(key, "reply", reply)})
        response.force_close()  # As the client's listener does.
        return response

    server = web.ServerRunner(web.Server(take_push, access_log=None))
    await server.setup()
    await web.SockSite(server, listener, backlog=len(runners)).start()
    async with aiohttp.ClientSession(console, connector=aiohttp.TCPConnector(limit=0)) as http:
        held = await asyncio.gather(*(_enrol(http, runner) for runner in runners))
        ready.set()
        if polls:
            await asyncio.gather(*map(_keep_polling, [http] * len(runners), runners, held))
        await asyncio.Event().wait()


async def _enrol(http: aiohttp.ClientSession, runner: Runner) -> Confirmation:
    joining = messages.Enrolment(
        instance=_INSTANCE, enforces=[DISABLE_TOOL], control=runner.control
    )
    reply = await _send(http, runner, messages.ENROL_PATH, joining)
    held = runner.apply(msgspec.json.decode(reply, type=messages.Welcome).state)
    await _send(http, runner, messages.CONFIRM_PATH, held)
    return held


async def _keep_polling(http: aiohttp.ClientSession, runner: Runner, held: Confirmation) -> None:
    while True:
        poll = messages.Poll(instance=_INSTANCE, hash=held.hash)
        if reply := await _send(http, runner, messages.POLL_PATH, poll):
            held = runner.apply(msgspec.json.decode(reply, type=Signed))
            await _send(http, runner, messages.CONFIRM_PATH, held)


async def _send(http: aiohttp.ClientSession, runner: Runner, path: str, message: object) -> bytes:
    headers = {"Authorization": f"Bearer {runner.token}"}
    async with http.post(path, data=msgspec.json.encode(message), headers=headers) as reply:
        reply.raise_for_status()
        return await reply.read()
