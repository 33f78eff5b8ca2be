"""Loads a state's bundle, or keeps the previous one if that cannot be done."""

import logging

from msgspec.structs import replace

from sandwatch.client.options import BundleHook
from sandwatch.client.saved import Saved
from sandwatch.control.state import Policy, State, VerifiedState
from sandwatch.policy.bundle import Bundle

# Stands in when a bundle is due and none has ever loaded.
NOTHING_ALLOWED = Policy(label="", bundle=Bundle(name="none", owner="nobody"))

logger = logging.getLogger("sandwatch.client")


class Loader:
    def __init__(self, saved: Saved, hook: BundleHook | None, parent: "Loader | None") -> None:
        self._saved = saved
        self._hook = hook
        self._loaded: Policy | None = parent._loaded if parent else None
        # What calls are decided by: the latest state, with the last policy that loaded.
        self.obeyed: State | None = parent.obeyed if parent else None

    def load(self, verified: VerifiedState) -> str:
        """Obey the state. Return why its policy is not in force, or nothing if it is."""
        state = verified.state
        if self.obeyed:
            # Toggles do not wait for the host's hook.
            self.obeyed = replace(state, policy=self.obeyed.policy, mode=self.obeyed.mode)
        previous = self._loaded
        cause = verified.policy_error or self._accept(state.policy)
        if not cause:
            self.obeyed = state
            if state.policy != previous:
                self._saved.save_state(verified, "loaded")
            return ""
        if self.obeyed is None and (earlier := self._saved.state(state.fleet, "loaded")):
            self._accept(earlier.state.policy)
        self.obeyed = replace(state, policy=self._loaded or NOTHING_ALLOWED)
        kept = f"{self._loaded.label} is still in use" if self._loaded else "there is no other"
        return f"The bundle was not loaded ({cause}); {kept}."

    def _accept(self, policy: Policy | None) -> str:
        if policy and self._hook and policy != self._loaded:
            try:
                self._hook(policy.bundle)
            except Exception as error:
                logger.exception("on_bundle rejected %s", policy.label)
                return f"the host rejected {policy.label}: {error!r}"
        self._loaded = policy
        return ""
