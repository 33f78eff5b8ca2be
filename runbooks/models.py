"""Where Django finds this package's models."""

from runbooks.alerts.models import Alert, TimelineEntry
from runbooks.notifications.models import Channel, Notification

__all__ = ["Alert", "Channel", "Notification", "TimelineEntry"]
