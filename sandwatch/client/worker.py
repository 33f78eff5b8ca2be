"""All of a client that belongs to one process, and that a forked child must make anew."""

import itertools
import logging
import secrets
import threading
import time
import uuid
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import msgspec

from sandwatch.client.counters import Counters
from sandwatch.client.drafting import draft_event
from sandwatch.client.keeper import Keeper
from sandwatch.client.link import Link
from sandwatch.client.options import Options
from sandwatch.client.shipper import Shipper
from sandwatch.client.slots import Slot, claim_slot
from sandwatch.client.spool import Spool
from sandwatch.control.state import State
from sandwatch.events import EVENTS_DROPPED, MAX_EVENT_BYTES, Event
from sandwatch.policy.calls import call_of
from sandwatch.policy.decision import holds

if TYPE_CHECKING:
    from sandwatch.client.listener import Listener

SYNC_SECONDS = 1

logger = logging.getLogger("sandwatch.client")


class Worker:
    def __init__(self, options: Options, parent: "Worker | None") -> None:
        self._options = options
        self._boot = secrets.token_hex(8)
        self._seq = itertools.count(1)
        self._closed = threading.Event()
        self.keeper: Keeper = Keeper(options, self._boot, parent.keeper if parent else None)
        self.counters: Counters = Counters(parent.counters if parent else None)
        self._slot, self._spool = _open_spool(options)
        self._listener = _listen(options, self.keeper)
        control = self._listener.control if self._listener else None
        self.link = Link(
            options, self.keeper, instance=self._boot, slot=self._slot, control=control
        )
        self.shipper = Shipper(options, self._spool, self._drop_report)
        self._threads: list[threading.Thread] = []

    def start(self) -> None:
        self._start("link", self.link.run)
        self._start("shipper", self.shipper.run)
        self._start("sync", self._keep_syncing)
        if self._listener:
            self._start("listener", self._listener.run)

    def record(self, fields: Mapping[str, object]) -> None:
        if not self._closed.is_set():
            self._append(self._spool, fields)
            return
        # As from one of the host's exit handlers. It is shipped by the next process.
        slot, spool = _open_spool(self._options)
        self._append(spool, fields)
        if slot:
            slot.release()

    def close(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        # The rest of the time is for the goodbye.
        self.shipper.flush(seconds * 0.75, retry=False)
        self._closed.set()
        self.link.stop()
        self.shipper.stop()
        if self._listener:
            self._listener.stop()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join(max(deadline - time.monotonic(), 0))
        self._spool.sync()
        if self._slot:
            self._slot.release()

    def disown(self) -> None:
        """In a forked child: let go of the parent's lock and port, without disturbing them."""
        if self._slot:
            self._slot.disown()
        if self._listener:
            self._listener.close()

    def _append(self, spool: Spool, fields: Mapping[str, object]) -> None:
        try:
            spool.append(self._line(fields))
        except Exception as error:
            # The error's text may quote the event, which is not redacted.
            logger.warning("An event could not be recorded (%s)", type(error).__name__)
            spool.count_dropped(1)

    def _line(self, fields: Mapping[str, object]) -> bytes:
        event, keeper = draft_event(fields), self.keeper
        if "revision" not in fields and (state := keeper.obeyed):
            _stamp(event, state)
        keeper.redactor.redact_event(event, by="runner")
        event.id = event.id or str(uuid.uuid4())
        event.boot, event.seq = self._boot, next(self._seq)
        line = msgspec.json.encode(event)
        if len(line) >= MAX_EVENT_BYTES:
            event.attributes = {"attributes_dropped": "too large"}
            line = msgspec.json.encode(event)
        return line + b"\n"

    def _drop_report(self, count: int) -> bytes:
        return self._line({"type": "other", "reason": EVENTS_DROPPED, "count": count})

    def _keep_syncing(self) -> None:
        while not self._closed.wait(SYNC_SECONDS):
            self._spool.sync()

    def _start(self, name: str, work: Callable[[], None]) -> None:
        thread = threading.Thread(target=work, name=f"sandwatch-{name}", daemon=True)
        try:
            thread.start()
        except RuntimeError as error:  # The host is out of threads, or exiting.
            logger.error("The client's %s cannot start: %s", name, error)
        else:
            self._threads.append(thread)


def _stamp(event: Event, state: State) -> None:
    """Say under which rules it happened."""
    event.revision = state.revision
    event.policy = event.policy or (state.policy.label if state.policy else "")
    if state.grants and not event.grant:
        caller = call_of(event, "tool_call")
        event.grant = next((grant.id for grant in state.grants if holds(caller, grant)), "")


def _open_spool(options: Options) -> tuple[Slot | None, Spool]:
    try:
        slot = claim_slot(options.folder)
        return slot, Spool(slot, options.max_spool_bytes)
    except OSError as error:
        logger.warning("Events will wait in memory only, as the folder is unusable: %s", error)
        return None, Spool(None, options.max_spool_bytes)


def _listen(options: Options, keeper: Keeper) -> "Listener | None":
    if options.listen is None:
        return None
    from sandwatch.client.listener import Listener  # Most hosts never need http.server.

    try:
        return Listener(options.listen, options.advertise, keeper)
    except OSError as error:
        logger.warning("This process will only poll, as it cannot listen: %s", error)
        return None
