from datetime import datetime
from functools import cached_property
from typing import Any

import msgspec
from django.db import models
from django.utils import timezone

from sandwatch.control.state import Policy
from sandwatch.policy.bundle import Bundle
from sandwatch.signatures import SignatureError, Signed, verify
from trust import keys

VERSION_TYPE = "application/vnd.sandwatch.bundle.v1+json"


class Statement(msgspec.Struct, frozen=True, kw_only=True):
    """What a version's signature covers."""

    label: str
    hash: str
    bundle: Bundle
    changelog: str
    author: str
    pushed_by: str
    commit: str
    ticket: str
    created_at: datetime


class Version(models.Model):
    """One version of a bundle. It is written once; an edit is the next version."""

    name = models.CharField(max_length=128)
    number = models.PositiveIntegerField()
    hash = models.CharField(max_length=64, db_index=True)
    # The text as it was written, comments included.
    source = models.TextField()
    # A `Statement` in its envelope, as JSON.
    signed = models.TextField()
    # What changed since the version before, in words, and the author's account of why.
    summary = models.TextField()
    changelog = models.TextField()
    # These two differ when automation pushes a person's work.
    author = models.CharField(max_length=140)
    pushed_by = models.CharField(max_length=140)
    commit = models.CharField(max_length=64, blank=True)
    ticket = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_version")]

    def __str__(self) -> str:
        return self.label

    def save(self, **options: Any) -> None:
        if self.pk:
            raise RuntimeError("a version is never changed")
        super().save(**options)

    @property
    def label(self) -> str:
        return f"{self.name}@{self.number}"

    @cached_property
    def bundle(self) -> Bundle:
        return msgspec.json.decode(self._signed.envelope.payload, type=Statement).bundle

    @property
    def policy(self) -> Policy:
        return Policy(label=self.label, bundle=self.bundle)

    @property
    def intact(self) -> bool:
        """Whether the signature holds, and the row still says what was signed."""
        try:
            payload = verify(
                self._signed, root_hash=keys.root_hash(), purpose="state", payload_type=VERSION_TYPE
            )
        except SignatureError:
            return False
        return msgspec.json.decode(payload, type=Statement) == self._statement(self.bundle)

    def sign(self, bundle: Bundle) -> None:
        payload = msgspec.json.encode(self._statement(bundle))
        self.signed = msgspec.json.encode(keys.signer("state").sign(VERSION_TYPE, payload)).decode()

    def _statement(self, bundle: Bundle) -> Statement:
        names = (name for name in Statement.__struct_fields__ if name != "bundle")
        return Statement(bundle=bundle, **{name: getattr(self, name) for name in names})

    @property
    def _signed(self) -> Signed:
        return msgspec.json.decode(self.signed, type=Signed)


def bundle_of(version: Version | None) -> Bundle | None:
    return version.bundle if version else None


def label_of(version: Version | None) -> str:
    return version.label if version else ""
