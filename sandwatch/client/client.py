"""The client."""

import atexit
import os
import threading
from datetime import UTC, datetime
from typing import Self

from sandwatch.client import options
from sandwatch.client.drafting import as_text
from sandwatch.client.worker import Worker
from sandwatch.events import EventType
from sandwatch.policy.decision import ALLOWED, Call, Verdict, decide
from sandwatch.tokens import pinned_root_hash

NO_STATE = "no_state"


class Client:
    """Safe to share between threads and to inherit through a fork.

    Wrong settings raise ValueError here. After that no method raises, and only `flush` and
    `close` wait for the console.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        folder: str | os.PathLike[str] | None = None,
        listen: bool | str = False,
        advertise: str = "",
        ephemeral: bool = False,
        require_state: bool = False,
        on_toggle: options.ToggleHook | None = None,
        max_spool_bytes: int = 64 * 1024 * 1024,
        start_timeout: float = 3,
    ) -> None:
        console = options.http_url("the console's URL", options.required("url", url))
        token = options.required("token", token)
        self._options = options.Options(
            url=console,
            token=token,
            root_hash=pinned_root_hash(token),
            folder=options.chosen_folder(folder, token),
            listen=options.listen_address(listen, advertise),
            advertise=advertise,
            ephemeral=ephemeral,
            max_spool_bytes=max_spool_bytes,
            on_toggle=on_toggle,
        )
        self._without_state = Verdict(False, NO_STATE) if require_state else ALLOWED
        self._lock = threading.RLock()
        self._forked = self._closed = False
        self._worker = Worker(self._options, None)
        self._worker.start()
        _open_clients.add(self)
        self._worker.link.tried.wait(start_timeout)

    @property
    def revision(self) -> int | None:
        """Of the state that is obeyed; None if there has never been one."""
        held = self._own_worker().keeper.held
        return held.state.revision if held else None

    def check(
        self, tool: str, *, tenant: object = "", host_denial: str | None = None, **fields: object
    ) -> Verdict:
        """Say whether a call may run, and record it as a `tool_call` event with that decision.

        If the host's own rules refuse the call, pass their reason code as `host_denial`.
        """
        worker = self._own_worker()
        held, identity = worker.keeper.held, worker.keeper.identity
        call = Call(
            time=datetime.now(UTC),
            tool=as_text(tool),
            tenant=as_text(tenant),
            runner=identity.runner if identity else "",
        )
        verdict = decide(held.state, call) if held else self._without_state
        if verdict.allowed and host_denial:
            verdict = Verdict(False, as_text(host_denial))
        outcome = {
            "type": "tool_call",
            "tool": call.tool,
            "tenant": call.tenant,
            "decision": "allow" if verdict.allowed else "deny",
            "reason": verdict.reason or fields.get("reason"),
            # That of the decision, though a later state may have arrived since.
            "revision": held.state.revision if held else None,
        }
        worker.record(fields | outcome)
        return verdict

    def emit(self, type: EventType, **fields: object) -> None:
        """Record any event. Names that are not fields of an event go to its `attributes`."""
        self._own_worker().record({"type": type, **fields})

    def flush(self, timeout: float = 5) -> bool:
        """Wait until the console has all events recorded so far; False if time ran out."""
        return not self._closed and self._own_worker().shipper.flush(timeout, retry=True)

    def close(self, timeout: float = 3) -> None:
        """Ship what can be shipped and say goodbye. The rest stays on disk for the next start."""
        with self._lock:
            running = not (self._closed or self._forked)
            self._closed = True
        _open_clients.discard(self)
        if running:
            self._worker.close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _own_worker(self) -> Worker:
        """A forked child starts its threads at first use, since many children never need them."""
        if self._forked:
            with self._lock:
                if self._forked:
                    self._worker = Worker(self._options, self._worker)
                    self._forked = False
                    if self._closed:
                        self._worker.close(0)
                    else:
                        self._worker.start()
        return self._worker

    def _after_fork(self) -> None:
        self._lock = threading.RLock()
        self._worker.disown()
        self._forked = True


_open_clients: set[Client] = set()


def _close_all() -> None:
    for client in list(_open_clients):
        client.close()


def _after_fork_in_child() -> None:
    for client in _open_clients:
        client._after_fork()


atexit.register(_close_all)
os.register_at_fork(after_in_child=_after_fork_in_child)
