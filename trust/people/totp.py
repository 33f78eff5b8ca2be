"""The second factor: an authenticator's codes (RFC 6238), and recovery codes for losing it."""

import base64
import hmac
import secrets

from cryptography.hazmat.primitives.hashes import SHA1
from cryptography.hazmat.primitives.twofactor.totp import TOTP
from django.conf import settings
from django.db import transaction
from django.utils import timezone

from trust import keys
from trust.actors import Actor
from trust.audit.log import record
from trust.errors import Conflict, Invalid
from trust.people import throttle
from trust.people.actions import end_sign_ins
from trust.people.models import User
from trust.people.queries import get_user, locked_user

STEP_SECONDS = 30
RECOVERY_CODES = 10
# Without the characters that are read as one another.
_ALPHABET = "abcdefghjkmnpqrstuvwxyz23456789"


def new_secret() -> str:
    return base64.b32encode(secrets.token_bytes(20)).decode()


def setup_uri(secret: str, name: str) -> str:
    """What an authenticator reads from the QR code."""
    return _generator(secret).get_provisioning_uri(name, "Sandwatch")


def lacks_required_totp(user: User) -> bool:
    return settings.REQUIRE_TOTP and not user.totp_secret


@transaction.atomic
def enable_totp(actor: Actor, secret: str, code: str) -> tuple[User, list[str]]:
    """Return the recovery codes too. Sign-ins that never gave a code end here."""
    user = locked_user(actor.name)
    if user.totp_secret:
        raise Conflict("You have an authenticator already.")
    step = _step_of(secret, _plain(code))
    if step is None:
        raise Invalid("That is not the current code. Check the clock of the device that shows it.")
    user.totp_secret, user.totp_step = keys.encrypt(secret), step
    user.save(update_fields=["totp_secret", "totp_step"])
    codes = _issue_recovery_codes(user)
    end_sign_ins(user)
    record(actor, "user.totp_enabled", user.name)
    return user, codes


def check_code(user: User, code: str, method: str, origin: throttle.Origin) -> None:
    """Take an authenticator's code or a recovery code. Neither works twice."""
    limits = throttle.code_limits(user.name, method, origin)
    if not throttle.guess(limits, user.name, "code", lambda: _use(user.name, _plain(code))):
        raise Invalid("That code is wrong, or has been used. Wait for the next one.")


def renew_recovery_codes(actor: Actor, code: str) -> list[str]:
    _prove(actor, code)
    with transaction.atomic():
        codes = _issue_recovery_codes(locked_user(actor.name))
        record(actor, "user.recovery_codes_renewed", actor.name)
    return codes


def disable_totp(actor: Actor, code: str) -> None:
    """Where one is required, this signs the person out, and they set up another."""
    _prove(actor, code)
    with transaction.atomic():
        forget_totp(locked_user(actor.name))
        record(actor, "user.totp_disabled", actor.name)


def forget_totp(user: User) -> None:
    """For actions, which check the right to it."""
    user.totp_secret, user.totp_step, user.recovery_codes = "", 0, []
    user.save(update_fields=["totp_secret", "totp_step", "recovery_codes"])


def _prove(actor: Actor, code: str) -> None:
    """An open browser alone is not enough to change the second factor."""
    user = get_user(actor.name)
    if not user.totp_secret:
        raise Conflict("You have no authenticator.")
    check_code(user, code, "account", throttle.Origin())


@transaction.atomic
def _use(name: str, code: str) -> bool:
    user = locked_user(name)
    if not user.totp_secret:
        return False
    step = _step_of(keys.decrypt(user.totp_secret), code)
    if step is not None and step > user.totp_step:
        user.totp_step = step
        user.save(update_fields=["totp_step"])
        return True
    if (hashed := _hashed(user, code)) in user.recovery_codes:
        user.recovery_codes.remove(hashed)
        user.save(update_fields=["recovery_codes"])
        record(user.actor, "user.recovery_code_used", name, left=len(user.recovery_codes))
        return True
    return False


def _step_of(secret: str, code: str) -> int | None:
    """One step either way allows for slow typing and a clock that is a little off."""
    now, generator = int(timezone.now().timestamp()) // STEP_SECONDS, _generator(secret)
    for step in (now + 1, now, now - 1):
        if hmac.compare_digest(generator.generate(step * STEP_SECONDS), code.encode()):
            return step
    return None


def _generator(secret: str) -> TOTP:
    return TOTP(base64.b32decode(secret), 6, SHA1(), STEP_SECONDS)


def _issue_recovery_codes(user: User) -> list[str]:
    codes = [
        "-".join("".join(secrets.choice(_ALPHABET) for _ in range(4)) for _ in range(3))
        for _ in range(RECOVERY_CODES)
    ]
    user.recovery_codes = [_hashed(user, _plain(code)) for code in codes]
    user.save(update_fields=["recovery_codes"])
    return codes


def _hashed(user: User, code: str) -> str:
    return keys.stamp(f"recovery {user.name} {code}")


def _plain(code: str) -> str:
    return "".join(each for each in code.lower() if each.isascii() and each.isalnum())
