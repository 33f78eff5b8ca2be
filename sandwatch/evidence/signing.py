"""A pack's signatures: the parts of DSSE envelopes, laid out as files that OpenSSL can read."""

import hashlib
from collections.abc import Mapping
from pathlib import Path

import msgspec
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from sandwatch.evidence.errors import Unverified
from sandwatch.signatures import (
    CERTIFICATE_TYPE,
    Certificate,
    Envelope,
    Signature,
    Signed,
    Signer,
    key_hash,
    verify,
)

SUMS_TYPE = "application/vnd.sandwatch.pack.v1+sha256sums"
ARCHIVE_TYPE = "application/vnd.sandwatch.archive.v1+sha256"

ROOT_KEY = "signature/root-key.pem"
SIGNING_KEY = "signature/signing-key.pem"
KEY_SIGNATURE = "signature/signing-key.sig"
SUMS_SIGNATURE = "signature/SHA256SUMS.sig"

# The zip's comment is this, then the signature in hex.
COMMENT_PREFIX = b"sandwatch-archive-v1 "
COMMENT_BYTES = len(COMMENT_PREFIX) + 128


def pem_of(public_key: bytes) -> bytes:
    return Ed25519PublicKey.from_public_bytes(public_key).public_bytes(
        serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
    )


def key_in(pem: bytes, name: str) -> bytes:
    try:
        key = serialization.load_pem_public_key(pem)
    except (ValueError, UnsupportedAlgorithm):
        key = None
    if not isinstance(key, Ed25519PublicKey):
        raise Unverified(f"{name} is not an Ed25519 public key in PEM form.")
    return key.public_bytes_raw()


def key_files(signer: Signer) -> dict[str, bytes]:
    return {
        ROOT_KEY: pem_of(signer.root),
        SIGNING_KEY: pem_of(signer.key.public_key().public_bytes_raw()),
        KEY_SIGNATURE: signer.certificate.signatures[0].sig,
    }


def signature_of(signer: Signer, payload_type: str, payload: bytes) -> bytes:
    return signer.sign(payload_type, payload).envelope.signatures[0].sig


def archive_digest(path: Path) -> bytes:
    """Of every byte before the comment, in hex."""
    digest, left = hashlib.sha256(), path.stat().st_size - COMMENT_BYTES
    with path.open("rb") as file:
        while left > 0 and (chunk := file.read(min(left, 1 << 20))):
            digest.update(chunk)
            left -= len(chunk)
    return digest.hexdigest().encode()


class Keys:
    """The keys that a pack carries."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._root = key_in(files[ROOT_KEY], ROOT_KEY)
        self.root_hash = key_hash(self._root)
        claim = Certificate("checkpoint", key_in(files[SIGNING_KEY], SIGNING_KEY))
        signatures = [Signature("", files[KEY_SIGNATURE])]
        self._certificate = Envelope(CERTIFICATE_TYPE, msgspec.json.encode(claim), signatures)

    def signed(self, payload_type: str, payload: bytes, signature: bytes) -> bool:
        envelope = Envelope(payload_type, payload, [Signature("", signature)])
        signed = Signed(envelope, self._certificate, self._root)
        try:
            verify(
                signed, root_hash=self.root_hash, purpose="checkpoint", payload_type=payload_type
            )
        except ValueError:
            return False
        return True
