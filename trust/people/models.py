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
    wrong_passwords = models.PositiveIntegerField(default=0)
    password_paused_until = models.DateTimeField(null=True, blank=True)

    objects = UserManager()

    USERNAME_FIELD = "name"

    @property
    def actor(self) -> Actor:
        return Actor("user", self.name, Scope.of(self.tenants), frozenset(map(Role, self.roles)))


class SignInLink(models.Model):
    user = models.ForeignKey(User, on_delete=models.CASCADE)
    secret_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"sign-in link for {self.user}"
