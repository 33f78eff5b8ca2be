import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec.structs import replace

from sandwatch.signatures import SignatureError, certify, key_hash, verify

ROOT, KEY, STRANGER = (Ed25519PrivateKey.generate() for _ in range(3))
TYPE = "http://example.com/HelloWorld"
SIGNED = certify(ROOT, KEY, "state").sign(TYPE, b"hello world")


def opened(signed):
    root_hash = key_hash(ROOT.public_key().public_bytes_raw())
    return verify(signed, root_hash=root_hash, purpose="state", payload_type=TYPE)


def test_the_signature_covers_the_bytes_that_dsse_specifies():
    specified = b"DSSEv1 29 http://example.com/HelloWorld 11 hello world"
    assert SIGNED.envelope.signatures[0].sig == KEY.sign(specified)
    assert opened(SIGNED) == b"hello world"


@pytest.mark.parametrize(
    ("signed", "cause"),
    [
        (replace(SIGNED, envelope=replace(SIGNED.envelope, payload=b"hello")), "does not match"),
        (replace(SIGNED, envelope=replace(SIGNED.envelope, signatures=[])), "does not match"),
        (certify(STRANGER, KEY, "state").sign(TYPE, b""), "another install"),
        (replace(certify(STRANGER, KEY, "state").sign(TYPE, b""), root=SIGNED.root), "not match"),
        (certify(ROOT, KEY, "checkpoint").sign(TYPE, b""), "not certified for state"),
        (certify(ROOT, KEY, "state").sign("text/plain", b""), "not in the format"),
    ],
)
def test_anything_else_is_refused_with_the_cause(signed, cause):
    with pytest.raises(SignatureError, match=cause):
        opened(signed)
