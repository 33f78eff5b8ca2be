"""The runner: admits a call, runs it in a sandbox, and reports on it."""

import secrets
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from pathlib import Path

import msgspec

from sandwatch.client.options import BundleHook, ToggleHook
from sandwatch.control.state import Restriction
from sandwatch.policy.bundle import Bundle, Isolation
from sandwatch.policy.decision import BUDGET_EXCEEDED, CONFIRMATION_REQUIRED, REFUSAL_MESSAGE
from sandwatch.policy.hosts import parse_destination
from sandwatch.runner import messages
from sandwatch.runner.artifacts import Artifacts
from sandwatch.runner.authority import Authority
from sandwatch.runner.confirmations import Confirmations
from sandwatch.runner.messages import Refusal, Request, Result
from sandwatch.runner.network.gate import Gate
from sandwatch.runner.network.proxy import Proxy
from sandwatch.runner.planning import Plan, Planner
from sandwatch.runner.reporting import report
from sandwatch.runner.running import DYING_SECONDS, Running, cut
from sandwatch.runner.sandbox import cgroups
from sandwatch.runner.sandbox.bubblewrap import Bubblewrap
from sandwatch.runner.sandbox.interface import Sandbox, Unavailable
from sandwatch.runner.sandbox.wasm import Wasmtime
from sandwatch.runner.settings import Settings
from sandwatch.runner.vetting import check_bundle, check_hidden

MAX_SESSIONS = 100_000


class Runner:
    """Safe to share between threads. `private` are paths that no bundle may show to a sandbox."""

    def __init__(
        self,
        settings: Settings,
        connect: Callable[[ToggleHook, BundleHook], Authority],
        *,
        private: Collection[Path] = (),
        gate: Gate | None = None,
    ) -> None:
        self.settings = settings
        self.gate = gate or Gate(settings.networks())
        self.cgroup = cgroups.delegated()
        self.sandboxes: dict[Isolation, Sandbox] = {
            "namespaces": Bubblewrap(settings.user, self.cgroup),
            "wasm": Wasmtime(settings.user),
        }
        self.artifacts = Artifacts(settings.artifacts)
        self.confirmations = Confirmations()
        # While there are any, every call is refused.
        self.failed_probes: frozenset[str] = frozenset()
        self._planner = Planner(settings, self.sandboxes, self.artifacts)
        self._private = [*private, *(Path(c.secret_file) for c in settings.credentials.values())]
        check_hidden(self._private)
        # Held from a call's check until it is listed, so that a toggle refuses it or finds it.
        self._lock = threading.Lock()
        self._running: set[Running] = set()
        self._calls_by_session: OrderedDict[int, int] = OrderedDict()
        self._stopping = False
        self.authority = connect(self._on_toggle, self._on_bundle)

    @property
    def running_calls(self) -> int:
        return len(self._running)

    def call(self, request: Request) -> Result:
        identity = secrets.token_hex(8)
        ids = {"call": f"c-{identity}", "sandbox": f"sb-{identity}"}
        call = Running(self.authority, request.caller() | ids)
        try:
            plan = self._admit(request, call)
            return self._run(request, plan, call)
        except Refusal as refusal:
            asks = refusal.reason == CONFIRMATION_REQUIRED
            return Result(
                call=ids["call"],
                status="refused",
                reason=refusal.reason,
                remedy=refusal.remedy,
                message=refusal.message or REFUSAL_MESSAGE,
                confirmation=self.confirmations.ask(request) if asks else "",
            )
        finally:
            with self._lock:
                self._running.discard(call)

    def stop(self) -> None:
        """Refuse new calls, and end those under way."""
        with self._lock:
            self._stopping, calls = True, list(self._running)
        for call in calls:
            call.stop(messages.RUNNER_STOPPING)
        for call in calls:
            call.ended.wait(DYING_SECONDS)

    def _admit(self, request: Request, call: Running) -> Plan:
        """Each request is recorded once, whoever refuses it. Policy's reason comes first."""
        plan, own = None, None
        try:
            plan = self._planner.plan(request, call)
            for destination in filter(None, map(parse_destination, plan.urls)):
                call.destinations.append(str(destination))
                if reason := self.gate.refusal(destination, call.objection):
                    raise Refusal(reason)
        except Refusal as refusal:
            own = refusal
        # Its hash, since a caller chooses how long the names are.
        session = hash((request.tenant, request.session))
        with self._lock:
            approver = self.confirmations.approver_of(request)
            calls = self._calls_by_session.pop(session, 0)
            own = self._unfit() or own
            if not own and calls >= self.settings.calls_per_session:
                own = Refusal(BUDGET_EXCEEDED)
            if not own and plan and plan.needs_confirmation and not approver:
                own = Refusal(CONFIRMATION_REQUIRED)
            verdict = self.authority.check(
                **call.fields,
                # The last is the one that was refused, if any was.
                destination=call.destinations[-1] if call.destinations else "",
                excerpt=_excerpt(request.arguments),
                confirmed=bool(approver) or None,
                approved_by=approver or None,
                host_denial=own.reason if own else None,
            )
            self._calls_by_session[session] = calls + verdict.allowed
            if len(self._calls_by_session) > MAX_SESSIONS:
                self._calls_by_session.popitem(last=False)
            if not (verdict.allowed and plan):
                # Nobody is asked to approve a call that could not run anyway.
                is_own = own and verdict.reason in (own.reason, CONFIRMATION_REQUIRED)
                raise own if own and is_own else Refusal(verdict.reason)
            if approver:
                self.confirmations.spend(request)
            self._running.add(call)
        return plan

    def _unfit(self) -> Refusal | None:
        if self._stopping:
            return Refusal(messages.RUNNER_STOPPING)
        if failed := ", ".join(sorted(self.failed_probes)):
            return Refusal(messages.PROBE_FAILED, remedy=f"See `sandwatch probe` for: {failed}.")
        if len(self._running) >= self.settings.concurrent_calls:
            return Refusal(messages.OVERLOADED, remedy="Try again, or raise concurrent_calls.")
        return None

    def _run(self, request: Request, plan: Plan, call: Running) -> Result:
        started = time.monotonic()
        try:
            if plan.bundle != self.authority.bundle:  # A deploy has overtaken the plan.
                plan = self._planner.plan(request, call)
            job = plan.job
            if plan.mediator:
                limits, record = self.settings.proxy, call.begin_connection
                call.proxy = Proxy(self.gate, call.objection, plan.mediator, limits, record)
                job = replace(job, proxy=call.proxy.take)
            outcome = plan.sandbox.run(job, call.brake)
        except Unavailable as error:
            reason = messages.ISOLATION_UNAVAILABLE
            self.authority.emit("tool_result", **call.fields, reason=reason, excerpt=str(error))
            raise Refusal(reason, remedy=str(error)) from None
        except Refusal as refusal:
            self.authority.emit("tool_result", **call.fields, reason=refusal.reason)
            raise
        finally:
            if call.proxy:
                call.proxy.close()
            call.ended.set()
        return report(call, outcome, self.artifacts, plan.tags, time.monotonic() - started)

    def _on_toggle(self, toggle: Restriction) -> str | None:
        with self._lock:
            calls = list(self._running)
        return cut(calls, toggle)

    def _on_bundle(self, bundle: Bundle) -> None:
        check_bundle(bundle, self._private)


def _excerpt(arguments: Mapping[str, object]) -> str:
    """Text is left as it is, since secrets are found best in their own setting."""
    return "\n".join(
        f"{name}: {value if isinstance(value, str) else msgspec.json.encode(value).decode()}"
        for name, value in arguments.items()
    )
