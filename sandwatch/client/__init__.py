"""What a team adds to its own runner: it records events and obeys the console's policy."""

from sandwatch.client.client import Client
from sandwatch.control.state import Restriction
from sandwatch.policy.bundle import Bundle
from sandwatch.policy.decision import Verdict

__all__ = ["Bundle", "Client", "Restriction", "Verdict"]
