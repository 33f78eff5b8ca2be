"""Where Django finds this package's models."""

from evidence.controls import models as controls
from evidence.reviews import models as reviews

__all__ = ["controls", "reviews"]
