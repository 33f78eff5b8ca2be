"""The audit log's formats and hashes.

A leaf is a salted hash of an entry's bytes, so the entry and its salt can expire, or be withheld
from another tenant, while the chain over the leaves still verifies.
"""

import hashlib
from datetime import datetime
from typing import Any

import msgspec

CHECKPOINT_TYPE = "application/vnd.sandwatch.checkpoint.v1+json"
GENESIS = "0" * 64


class Body(msgspec.Struct, frozen=True, kw_only=True):
    version: int = 1
    time: datetime
    tenant: str
    actor: str
    action: str
    target: str
    details: dict[str, Any]


class CheckpointBody(msgspec.Struct, frozen=True):
    size: int
    chain: str
    time: datetime


def leaf_hash(salt: str, body: str) -> str:
    return hashlib.sha256(b"\x00" + bytes.fromhex(salt) + body.encode()).hexdigest()


def chain_hash(previous: str, leaf: str) -> str:
    return hashlib.sha256(b"\x01" + bytes.fromhex(previous) + bytes.fromhex(leaf)).hexdigest()
