"""The install's keys, one for each purpose."""

import base64
import hmac
from functools import cache

from cryptography.fernet import Fernet
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from django.conf import settings

from sandwatch.signatures import Purpose, Signer, certify, key_hash
from trust.keyfiles import read_key


@cache
def _key(name: str) -> bytes:
    return read_key(settings.KEYS_DIR, name)


def forget() -> None:
    """After a restore has put another install's keys in place."""
    for cached in (_key, _certified, opa_key):
        cached.cache_clear()


def _signing_key(name: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(_key(name))


def signer(purpose: Purpose) -> Signer:
    """The file is read each time, so that every process follows a rotation at once."""
    return _certified(read_key(settings.KEYS_DIR, purpose), purpose)


@cache
def _certified(key: bytes, purpose: Purpose) -> Signer:
    return certify(_signing_key("root"), Ed25519PrivateKey.from_private_bytes(key), purpose)


def root_key() -> bytes:
    """Its public half."""
    return _signing_key("root").public_key().public_bytes_raw()


def root_hash() -> str:
    return key_hash(root_key())


def stamp(text: str) -> str:
    """Marks a row as the server's own, since the key is not in the database."""
    return hmac.digest(_key("stamp"), text.encode(), "sha256").hex()


@cache
def opa_key() -> ec.EllipticCurvePrivateKey:
    """For ES256, because OPA's configuration takes no Ed25519 key."""
    # Without its top bit, the number is always below the order of the curve.
    return ec.derive_private_key((int.from_bytes(_key("opa")) >> 1) + 1, ec.SECP256R1())


def fingerprint_key() -> bytes:
    """Shared with runners at enrolment, so that a secret has one fingerprint everywhere."""
    return _key("fingerprint")


def event_id_key() -> bytes:
    """For the ids of events that come without one. An unkeyed hash would let secrets be guessed."""
    return _key("event-id")


def encrypt(text: str) -> str:
    return _fernet().encrypt(text.encode()).decode()


def decrypt(ciphertext: str) -> str:
    return _fernet().decrypt(ciphertext).decode()


def _fernet() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(_key("storage")))
