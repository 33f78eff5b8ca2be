"""Whether a browser's sign-in still stands. Pages, the API and uploads all ask here."""

from django.contrib.auth.backends import BaseBackend

from trust.people.models import User
from trust.people.totp import lacks_required_totp


class SessionBackend(BaseBackend):
    """It takes no credentials: the only ways in are those of `trust.people.sign_in`."""

    def get_user(self, user_id: int) -> User | None:
        user = User.objects.filter(pk=user_id, is_active=True).first()
        # One from before TOTP was required has never given a code.
        return None if user is None or lacks_required_totp(user) else user
