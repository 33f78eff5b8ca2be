"""Where Django finds this package's models."""

from console.nodes.models import KnownKey, Node, Pulse

__all__ = ["KnownKey", "Node", "Pulse"]
