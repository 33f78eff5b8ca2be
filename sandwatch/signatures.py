"""Ed25519 signatures in DSSE envelopes, traced to the install's root key.

The root key signs only certificates for working keys. A signed document travels with the
certificate and the root's public key, so a reader needs nothing but the root's hash.
"""

import hashlib
from dataclasses import dataclass
from typing import Literal

import msgspec
from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey

CERTIFICATE_TYPE = "application/vnd.sandwatch.certificate.v1+json"

Purpose = Literal["state", "checkpoint"]


class SignatureError(ValueError):
    """A document cannot be trusted; the message says why."""


class Signature(msgspec.Struct, frozen=True):
    keyid: str
    sig: bytes


class Envelope(msgspec.Struct, frozen=True, rename="camel"):
    payload_type: str
    payload: bytes
    signatures: list[Signature]


class Certificate(msgspec.Struct, frozen=True):
    purpose: str
    public_key: bytes


class Signed(msgspec.Struct, frozen=True):
    envelope: Envelope
    certificate: Envelope
    root: bytes


@dataclass(frozen=True)
class Signer:
    """A working key with the root's word for it."""

    key: Ed25519PrivateKey
    certificate: Envelope
    root: bytes

    def sign(self, payload_type: str, payload: bytes) -> Signed:
        return Signed(_seal(self.key, payload_type, payload), self.certificate, self.root)


def key_hash(public_key: bytes) -> str:
    return hashlib.sha256(public_key).hexdigest()


def certify(root: Ed25519PrivateKey, key: Ed25519PrivateKey, purpose: Purpose) -> Signer:
    claim = Certificate(purpose, key.public_key().public_bytes_raw())
    certificate = _seal(root, CERTIFICATE_TYPE, msgspec.json.encode(claim))
    return Signer(key, certificate, root.public_key().public_bytes_raw())


def verify(signed: Signed, *, root_hash: str, purpose: Purpose, payload_type: str) -> bytes:
    """Return the payload if a key that this root certified for this purpose signed it."""
    if key_hash(signed.root) != root_hash:
        raise SignatureError("signed under another install's root key")
    claim = _open(signed.certificate, signed.root, CERTIFICATE_TYPE)
    certificate = msgspec.json.decode(claim, type=Certificate)
    if certificate.purpose != purpose:
        raise SignatureError(f"the signing key is not certified for {purpose}")
    return _open(signed.envelope, certificate.public_key, payload_type)


def _seal(key: Ed25519PrivateKey, payload_type: str, payload: bytes) -> Envelope:
    keyid = key_hash(key.public_key().public_bytes_raw())
    signature = Signature(keyid, key.sign(_signed_bytes(payload_type, payload)))
    return Envelope(payload_type, payload, [signature])


def _open(envelope: Envelope, public_key: bytes, payload_type: str) -> bytes:
    if envelope.payload_type != payload_type:
        raise SignatureError(f"the document is not in the format {payload_type}")
    key = Ed25519PublicKey.from_public_bytes(public_key)
    for signature in envelope.signatures:
        try:
            key.verify(signature.sig, _signed_bytes(payload_type, envelope.payload))
        except InvalidSignature:
            continue
        return envelope.payload
    raise SignatureError("the signature does not match the content")


def _signed_bytes(payload_type: str, payload: bytes) -> bytes:
    """DSSE's pre-authentication encoding."""
    kind = payload_type.encode()
    return b"DSSEv1 %d %b %d %b" % (len(kind), kind, len(payload), payload)
