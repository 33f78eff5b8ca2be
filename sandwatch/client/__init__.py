"""What a team adds to its own runner: it records events and obeys the console's toggles."""

from sandwatch.client.client import Client
from sandwatch.control.state import Restriction
from sandwatch.policy.decision import Verdict

__all__ = ["Client", "Restriction", "Verdict"]
