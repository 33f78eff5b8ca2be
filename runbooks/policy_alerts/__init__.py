"""Alerts about policy itself: runners that do not obey it, and people who step around it."""

from runbooks.policy_alerts.emergencies import page_for_emergencies
from runbooks.policy_alerts.roles import notice_role_changes
from runbooks.policy_alerts.runners import alert_on_load_failures, fold_enforcement
from runbooks.policy_alerts.tokens import warn_of_expiring_tokens

__all__ = ["fold_enforcement", "raise_policy_alerts"]


def raise_policy_alerts() -> None:
    """Safe to repeat, and to run in two workers at once."""
    page_for_emergencies()
    alert_on_load_failures()
    notice_role_changes()
    warn_of_expiring_tokens()
