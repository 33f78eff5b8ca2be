from django.contrib.auth.base_user import AbstractBaseUser, BaseUserManager
from django.db import models
from django.utils import timezone

from trust.actors import SYSTEM, Actor, Role
from trust.scope import Scope


class UserManager(BaseUserManager["User"]):
    def create_superuser(self, name: str, password: str | None = None) -> "User":
        """For `manage.py createsuperuser`."""
        from trust.people.actions import create_user  # The actions import this module.

        return create_user(SYSTEM, name, [Role.ADMIN], password=password)


class User(AbstractBaseUser):
    name = models.CharField(max_length=128, unique=True)
    roles = models.JSONField(default=list)
    # Null stands for every tenant.
    tenants = models.JSONField(null=True, blank=True)
    is_active = models.BooleanField(default=True)
    # A pipeline's account: it acts only through tokens, and holds no role that approves.
    automation = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    # Each sign-in is tied to this number, so raising it ends them all, on every node.
    epoch = models.PositiveIntegerField(default=0)
    # Who could have used the invitation. Empty once someone else has confirmed the person.
    sponsor = models.CharField(max_length=128, blank=True)
    # For single sign-on: whose account this is, and when the provider last said so.
    issuer = models.TextField(blank=True)
    subject = models.CharField(max_length=255, blank=True)
    vouched_at = models.DateTimeField(null=True, blank=True)
    # Encrypted; empty without an authenticator.
    totp_secret = models.TextField(blank=True)
    # The 30-second step of the last code taken. No code up to it is taken again.
    totp_step = models.BigIntegerField(default=0)
    # Keyed hashes of those not yet used.
    recovery_codes = models.JSONField(default=list)

    objects = UserManager()

    USERNAME_FIELD = "name"

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", "subject"], condition=~models.Q(subject=""), name="one_subject"
            )
        ]

    def get_session_auth_hash(self) -> str:
        return f"{super().get_session_auth_hash()}.{self.epoch}"

    @property
    def is_invited(self) -> bool:
        """Whether the invitation is still to be taken up."""
        return bool(self.sponsor) and self.last_login is None

    @property
    def state(self) -> str:
        if not self.is_active:
            return "disabled"
        return "invited" if self.is_invited else "unconfirmed" if self.sponsor else "active"

    @property
    def actor(self) -> Actor:
        return Actor("user", self.name, Scope.of(self.tenants), frozenset(map(Role, self.roles)))


class SignInLink(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE)
    secret_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"


class Tries(models.Model):
    """Wrong guesses under one limit. They are rows so that every web node counts together."""

    # A keyed hash, since people type passwords into the name field.
    key = models.CharField(max_length=64, primary_key=True)
    count = models.PositiveIntegerField(default=0)
    ends_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return f"{self.count} tries"
