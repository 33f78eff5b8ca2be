"""The client."""

import atexit
import os
import threading
from dataclasses import replace
from typing import Self

from sandwatch.client import options
from sandwatch.client.drafting import as_text
from sandwatch.client.judging import describe, judge
from sandwatch.client.prompts import Prompts, PromptText
from sandwatch.client.registering import runner_key
from sandwatch.client.worker import Worker
from sandwatch.control.state import Restriction
from sandwatch.events import EventType
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.calls import CallType
from sandwatch.policy.decision import ALLOWED, Verdict
from sandwatch.policy.toggles import THROTTLES, covers
from sandwatch.tokens import is_enrolment_token, pinned_root_hash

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
        on_bundle: options.BundleHook | None = None,
        max_spool_bytes: int = 64 * 1024 * 1024,
        start_timeout: float = 3,
    ) -> None:
        console = options.http_url("the console's URL", options.required("url", url))
        token = options.required("token", token)
        root_hash, home = pinned_root_hash(token), options.chosen_folder(folder, token)
        self._options = options.Options(
            url=console,
            token=token,
            runner_key=runner_key(home) if is_enrolment_token(token) else b"",
            root_hash=root_hash,
            folder=home,
            listen=options.listen_address(listen, advertise),
            advertise=advertise,
            ephemeral=ephemeral,
            max_spool_bytes=max_spool_bytes,
            on_toggle=on_toggle,
            on_bundle=on_bundle,
        )
        self._without_state = Verdict(False, NO_STATE) if require_state else ALLOWED
        self._prompts = Prompts()
        self._lock = threading.RLock()
        self._forked = self._closed = False
        self._worker = Worker(self._options, None)
        self._worker.start()
        _open_clients.add(self)
        self._worker.link.tried.wait(start_timeout)

    @property
    def revision(self) -> int | None:
        """Of the state that is obeyed; None if there has never been one."""
        state = self._own_worker().keeper.obeyed
        return state.revision if state else None

    @property
    def policy(self) -> str:
        """The label of the bundle in use, such as `default@7`; empty if there is none."""
        state = self._own_worker().keeper.obeyed
        return state.policy.label if state and state.policy else ""

    @property
    def bundle(self) -> Bundle | None:
        """The one in use. Its sandbox limits are for the host to enforce, in observe mode too."""
        state = self._own_worker().keeper.obeyed
        return state.policy.bundle if state and state.policy else None

    def prompt(self, name: str) -> PromptText | None:
        """The text that is deployed, if any. Later events from here report its version."""
        return self._prompts.read(self.bundle, as_text(name))

    def check(self, tool: str, *, host_denial: str | None = None, **fields: object) -> Verdict:
        """Say whether a call may run, and record it as a `tool_call` event with that decision.

        If the host's own rules refuse the call, pass their reason code as `host_denial`.
        """
        return self._check("tool_call", fields | {"tool": as_text(tool)}, host_denial)

    def check_egress(
        self,
        destination: str,
        *,
        bytes_out: int | None = None,
        host_denial: str | None = None,
        **fields: object,
    ) -> Verdict:
        """Say whether this much may be sent to `host:port` or a URL, and record it as `egress`."""
        sending = {"destination": as_text(destination), "bytes_out": bytes_out}
        return self._check("egress", fields | sending, host_denial)

    def meter_egress(self, destination: str, *, bytes_out: int = 0, **fields: object) -> Verdict:
        """As `check_egress`, but record nothing: for each part of a stream that you emit once."""
        worker = self._own_worker()
        if not (state := worker.keeper.obeyed):
            return self._without_state
        sending = {"destination": as_text(destination), "bytes_out": bytes_out}
        call = describe("egress", fields | sending, worker.keeper, state.toggles)
        return judge(state, call, worker.counters, runs_if_allowed=True)

    def stops(self, toggle: Restriction, **fields: object) -> bool:
        """Whether a toggle ends a call under way, given the fields with which it was checked."""
        call = describe("tool_call", fields, self._own_worker().keeper, [toggle])
        return toggle.kind not in THROTTLES and covers(toggle, call)

    def emit(self, type: EventType, **fields: object) -> None:
        """Record any event. Names that are not fields of an event go to its `attributes`."""
        self._own_worker().record({"type": type, "prompt": self._prompts.label, **fields})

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

    def _check(self, type: CallType, fields: dict[str, object], host_denial: str | None) -> Verdict:
        worker = self._own_worker()
        verdict = self._without_state
        if state := worker.keeper.obeyed:
            call = describe(type, fields, worker.keeper, state.toggles)
            verdict = judge(state, call, worker.counters, runs_if_allowed=not host_denial)
            # The moment of the decision, so that a replay near an expiry agrees with it.
            fields = {"time": call.time} | fields
        if verdict.allowed and host_denial:
            verdict = replace(verdict, allowed=False, reason=as_text(host_denial))
        outcome = {
            "type": type,
            "decision": "allow" if verdict.allowed else "deny",
            "reason": verdict.reason or fields.get("reason"),
            "would_deny": verdict.would_deny or None,
            "grant": verdict.grant,
            # Those of the decision, though a later state may have arrived since.
            "revision": state.revision if state else None,
            "policy": state.policy.label if state and state.policy else fields.get("policy"),
        }
        worker.record({"prompt": self._prompts.label} | fields | outcome)
        return verdict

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
