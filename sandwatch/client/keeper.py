"""Holds the state that one process obeys, and judges each that is offered in its place."""

import logging
import threading
import time
from datetime import UTC, datetime

import msgspec

from sandwatch.client.loader import Loader
from sandwatch.client.options import Options, token_hash
from sandwatch.client.saved import Identity, Saved
from sandwatch.control.messages import Confirmation, Revision, Welcome
from sandwatch.control.state import State, StateRefused, VerifiedState, state_hash, verify_state
from sandwatch.policy.decision import ENFORCED_KINDS
from sandwatch.redaction import Redactor
from sandwatch.signatures import Signed

MAX_CUT_LENGTH = 200
MAX_ERROR_LENGTH = 1000

logger = logging.getLogger("sandwatch.client")


class _Superseded(StateRefused):
    pass


class _Claim(msgspec.Struct):
    revision: Revision


class Keeper:
    """`obeyed`, `identity` and `redactor` are replaced whole, so that a call takes no lock."""

    def __init__(self, options: Options, instance: str, parent: "Keeper | None") -> None:
        self._options = options
        self._instance = instance
        self._saved = Saved(options.folder, options.root_hash)
        self._lock = threading.Lock()
        # By toggle id, for those in force that the host has dealt with.
        self._cut: dict[str, str] = {}
        self.confirmation: Confirmation | None = None
        self.identity: Identity | None = (parent and parent.identity) or self._saved.identity()
        self.redactor = Redactor(self.identity.fingerprint_key if self.identity else None)
        saved = self._saved.state(self.identity.fleet) if self.identity else None
        states = filter(None, [parent.held if parent else None, saved])
        self.held: VerifiedState | None = max(states, key=lambda s: s.state.revision, default=None)
        self.current_at: float = parent.current_at if parent else self._saved.current_at()
        self._loader: Loader = Loader(
            self._saved, options.on_bundle, parent._loader if parent else None
        )
        if self.held and not (self.obeyed and self.obeyed.revision == self.held.state.revision):
            self._loader.load(self.held)

    @property
    def obeyed(self) -> State | None:
        """The state that is held, with the previous bundle if its own did not load."""
        return self._loader.obeyed

    def mark_current(self) -> None:
        """The console has just said that it has no later state."""
        self.current_at = time.time()
        self._saved.save_current_at(self.current_at)

    def welcome(self, welcome: Welcome) -> None:
        """Only the state is signed, so under one token nobody may rename or move the runner."""
        identity = Identity(
            runner=welcome.runner,
            fleet=welcome.fleet,
            fingerprint_key=welcome.fingerprint_key,
            token_hash=token_hash(self._options.token + self._options.runner_key.hex()),
        )
        known = self.identity
        if known and known.token_hash == identity.token_hash:
            identity = msgspec.structs.replace(identity, runner=known.runner, fleet=known.fleet)
        if identity != known:
            self.identity, self.redactor = identity, Redactor(identity.fingerprint_key)
        if identity != self._saved.identity():
            self._saved.save_identity(identity)

    def offer(self, signed: Signed) -> Confirmation:
        """Obey the state if it may be obeyed, and return what to tell the console."""
        with self._lock:
            try:
                verified = self._judge(signed)
            except _Superseded as error:
                # A push and a poll can cross. That is no failure: say what is obeyed instead.
                logger.info("A state was refused: %s", error)
                return self.confirmation or self._refusal(signed, error)
            except StateRefused as error:
                logger.warning("A state was refused: %s", error)
                return self._refusal(signed, error)
            if self.confirmation is None or self.confirmation.hash != verified.hash:
                self._saved.save_state(verified)
                self.held = verified
                self.confirmation = self._apply(verified)
            return self.confirmation

    def _judge(self, signed: Signed) -> VerifiedState:
        if self.identity is None:
            raise StateRefused("this runner has not enrolled yet")
        fleet, held = self.identity.fleet, self.held
        verified = verify_state(signed, root_hash=self._options.root_hash, fleet=fleet)
        replaces = held and held.state.fleet == fleet and held.hash != verified.hash
        if held and replaces and verified.state.revision <= held.state.revision:
            raise _Superseded(
                f"revision {verified.state.revision} is not later than {held.state.revision}"
            )
        return verified

    def _apply(self, verified: VerifiedState) -> Confirmation:
        runner = self.identity.runner if self.identity else ""
        failure = self._loader.load(verified)
        now = datetime.now(UTC)
        toggles = [t for t in verified.state.toggles if t.binds(runner) and t.in_force(now)]
        unknown = {*verified.unknown_fields, *(t.kind for t in toggles)} - {*ENFORCED_KINDS}
        errors = [f"This runner does not know {', '.join(sorted(unknown))}."] if unknown else []
        if failure:
            errors.append(self._fit_to_send(failure, MAX_ERROR_LENGTH))
        self._cut = {t.id: self._cut[t.id] for t in toggles if t.id in self._cut}
        for toggle in toggles:
            if self._options.on_toggle and toggle.id not in self._cut:
                try:
                    cut = str(self._options.on_toggle(toggle) or "")
                    self._cut[toggle.id] = self._fit_to_send(cut, MAX_CUT_LENGTH)
                except Exception as error:
                    logger.exception("on_toggle failed")
                    errors.append(f"The host's on_toggle raised {type(error).__name__}.")
        return Confirmation(
            instance=self._instance,
            revision=verified.state.revision,
            hash=verified.hash,
            cut={toggle: cut for toggle, cut in self._cut.items() if cut},
            error=" ".join(dict.fromkeys(errors)),
        )

    def _fit_to_send(self, text: str, length: int) -> str:
        return self.redactor.redact_text(text.encode(errors="replace").decode())[0][:length]

    def _refusal(self, signed: Signed, cause: StateRefused) -> Confirmation:
        """The revision is only what the state claims; the console checks it against the hash."""
        try:
            revision = msgspec.json.decode(signed.envelope.payload, type=_Claim).revision
        except (ValueError, msgspec.DecodeError, RecursionError):
            revision = 0
        return Confirmation(
            instance=self._instance,
            revision=revision,
            hash=state_hash(signed),
            error=f"The state was refused: {cause}.",
        )
