"""Where Django finds this package's models."""

from console.nodes.models import KnownKey

__all__ = ["KnownKey"]
