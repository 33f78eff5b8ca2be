"""The runner's side of the control protocol: enrol, confirm, poll, and at last say goodbye."""

import logging
import threading
from contextlib import closing

from sandwatch.client.backoff import Backoff
from sandwatch.client.connection import CallFailed, decoded
from sandwatch.client.keeper import Keeper
from sandwatch.client.options import Options
from sandwatch.client.registering import connect
from sandwatch.client.slots import Slot
from sandwatch.control import messages
from sandwatch.control.messages import Confirmation, Control, Enrolment, Goodbye, Poll, Welcome
from sandwatch.control.parts import CLIENT_PARTS, PARTS
from sandwatch.control.state import VerifiedState, state_hash
from sandwatch.policy.decision import ENFORCED_KINDS
from sandwatch.signatures import Signed

# Short, because a toggle may be waiting when the console comes back.
LONGEST_PAUSE_SECONDS = 5

logger = logging.getLogger("sandwatch.client")


class Link:
    def __init__(
        self,
        options: Options,
        keeper: Keeper,
        *,
        instance: str,
        slot: Slot | None,
        control: Control | None,
    ) -> None:
        self._options = options
        self._keeper = keeper
        self._instance = instance
        self._slot = slot
        self._control = control
        self._connection = connect(options)
        self._stopping = threading.Event()
        self._enrolled = False
        self._acknowledged: Confirmation | None = None
        # The state held when contact was lost. The console may come back from a backup and push
        # a later one that lacks its toggles, so this one is shown to it all the same.
        self._unshown: VerifiedState | None = keeper.held
        # Set once the first attempt to fetch the state has ended, either way.
        self.tried = threading.Event()

    def run(self) -> None:
        backoff = Backoff("Fetching the state", LONGEST_PAUSE_SECONDS)
        while not self._stopping.is_set():
            try:
                self._exchange()
                backoff.succeeded()
            except Exception as error:
                self.tried.set()
                self._acknowledged = None
                self._unshown = self._unshown or self._keeper.held
                if isinstance(error, CallFailed) and error.status == 409:
                    self._enrolled = False
                if not self._stopping.is_set():
                    self._stopping.wait(backoff.failed(error))
        self._connection.close()
        self._say_goodbye()

    def stop(self) -> None:
        self._stopping.set()
        self._connection.interrupt()

    def _exchange(self) -> None:
        held = self._unshown or self._keeper.held
        if not self._enrolled or held is None:
            self._enrol(held)
        elif self._unshown is None and self._keeper.confirmation not in (None, self._acknowledged):
            self._confirm(self._keeper.confirmation)
        else:
            # After a failure the first poll does not wait, so that a lost confirmation follows.
            wait = 0 if self._unshown else messages.MAX_WAIT_SECONDS
            poll = Poll(instance=self._instance, hash=held.hash, wait_seconds=wait)
            reply = self._connection.send(messages.POLL_PATH, poll)
            self._unshown = None
            if reply:
                self._take(decoded(reply, Signed), held)
            else:
                self._keeper.mark_current()

    def _enrol(self, held: VerifiedState | None) -> None:
        if self._slot and self._slot.instance is None:
            # Beforehand, so that a death in mid-request leaves no lease that nobody will end.
            self._slot.instance = self._instance
        enrolment = Enrolment(
            instance=self._instance,
            replaces=self._slot.instance if self._slot else None,
            enforces=list(ENFORCED_KINDS),
            bundle_parts=list(PARTS if self._options.on_bundle else CLIENT_PARTS),
            ephemeral=self._options.ephemeral,
            control=self._control,
            state=held.signed if held else None,
        )
        welcome = decoded(self._connection.send(messages.ENROL_PATH, enrolment), Welcome)
        self._enrolled, self._unshown = True, None
        if self._slot:
            self._slot.instance = self._instance
        self._keeper.welcome(welcome)
        self._take(welcome.state, held)

    def _take(self, signed: Signed, asked_with: VerifiedState | None) -> None:
        confirmation = self._keeper.offer(signed)
        held = self._keeper.held
        if held and held.hash == state_hash(signed):
            self._keeper.mark_current()
        self._confirm(confirmation)
        self.tried.set()
        if held is None or (held is asked_with and held.hash != state_hash(signed)):
            # The console will offer the same again, so this must not be asked for at once.
            raise CallFailed(confirmation.error or "the console offered an earlier state")

    def _confirm(self, confirmation: Confirmation | None) -> None:
        self._connection.send(messages.CONFIRM_PATH, confirmation)
        self._acknowledged = confirmation

    def _say_goodbye(self) -> None:
        try:
            with closing(connect(self._options)) as connection:
                connection.send(messages.GOODBYE_PATH, Goodbye(self._instance))
        except CallFailed as error:
            logger.info("The goodbye was not delivered: %s", error)
        else:
            if self._slot and self._slot.instance == self._instance:
                self._slot.instance = None
