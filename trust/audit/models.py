from functools import cached_property
from typing import Any

import msgspec
from django.db import models

from sandwatch.evidence.chain import GENESIS, Body


class AuditEntry(models.Model):
    # The place in the chain, from 1 with no gaps.
    id = models.BigIntegerField(primary_key=True)
    # Copies from the body, for searching. People are named, so entries outlive their accounts.
    time = models.DateTimeField(db_index=True)
    tenant = models.TextField(blank=True, db_index=True)
    actor = models.CharField(max_length=140)
    action = models.CharField(max_length=64, db_index=True)
    target = models.TextField(blank=True)
    # The exact text that the leaf covers. Expiry empties it, with the salt and the copies of text.
    body = models.TextField()
    salt = models.CharField(max_length=32)
    leaf = models.CharField(max_length=64)
    chain = models.CharField(max_length=64)
    # Anyone who can write to the database can extend the chain, but cannot stamp it.
    stamp = models.CharField(max_length=64)

    def __str__(self) -> str:
        return f"{self.actor} {self.action} {self.target}"

    @cached_property
    def details(self) -> dict[str, Any]:
        return msgspec.json.decode(self.body, type=Body).details


class AuditHead(models.Model):
    """The end of the chain: one row, whose lock puts concurrent entries in order."""

    size = models.BigIntegerField(default=0)
    chain = models.CharField(max_length=64, default=GENESIS)

    def __str__(self) -> str:
        return f"{self.size} entries"


class Checkpoint(models.Model):
    """A signed statement of the log's size and last hash."""

    size = models.BigIntegerField(primary_key=True)
    signed = models.TextField()

    def __str__(self) -> str:
        return f"checkpoint at {self.size}"
