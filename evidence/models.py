"""Where Django finds this package's models."""

from evidence.checkpoints import models as checkpoints
from evidence.controls import models as controls
from evidence.packs import models as packs
from evidence.retention import models as retention
from evidence.reviews import models as reviews

__all__ = ["checkpoints", "controls", "packs", "retention", "reviews"]
