"""Where Django finds this package's models."""

from runbooks.alerts import models as alerts
from runbooks.causes import models as causes
from runbooks.detection import models as detection
from runbooks.notifications import models as notifications
from runbooks.procedures import models as procedures
from runbooks.silences import models as silences
from runbooks.tuning import models as tuning

__all__ = ["alerts", "causes", "detection", "notifications", "procedures", "silences", "tuning"]
