"""Where Django finds this package's models."""

from trust.audit.models import AuditEntry, AuditHead, Checkpoint
from trust.people.models import SignInLink, Tries, User
from trust.tokens.models import Token

__all__ = ["AuditEntry", "AuditHead", "Checkpoint", "SignInLink", "Token", "Tries", "User"]
