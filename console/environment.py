"""Settings that can be wrong, read so that the error names the variable but not its value."""

import logging
import os
from collections.abc import Callable
from email.utils import parseaddr
from ipaddress import ip_network
from pathlib import Path
from typing import TypeVar
from urllib.parse import urlsplit

from django.core.exceptions import ImproperlyConfigured

from console import folders
from ingest.store.opensearch.address import parse_address
from sandwatch.networks import AllowedNetworks
from trust import keyfiles

Value = TypeVar("Value")


def read(name: str, parse: Callable[[str], Value], default: str) -> Value:
    try:
        return parse(os.environ.get(f"SANDWATCH_{name}", default).strip())
    except ValueError as error:
        raise ImproperlyConfigured(f"SANDWATCH_{name} {error}.") from None


def by_suffix(prefix: str) -> dict[str, str]:
    """The variables whose names start so, by the rest of the name in lower case."""
    start = f"SANDWATCH_{prefix}"
    found = {name: value.strip() for name, value in os.environ.items() if name.startswith(start)}
    return {name.removeprefix(start).lower(): value for name, value in found.items() if value}


def keys_dir(data_dir: Path) -> Path:
    folder = folders.given_keys_dir()
    if folder is None:
        keyfiles.create_missing(data_dir / "keys")
        return data_dir / "keys"
    for name in keyfiles.NAMES:
        try:
            keyfiles.read_key(folder, name)
        except FileNotFoundError:
            raise ImproperlyConfigured(
                f"SANDWATCH_KEYS_DIR has no {name}.key. Copy the install's keys to {folder}; "
                "for a new install, `sandwatch keys create` makes them."
            ) from None
    return folder


def origin(text: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or url.path.strip("/"):
        raise ValueError("must be a URL with no path, such as https://sandwatch.example.com")
    return text.rstrip("/")


def networks(text: str) -> list[str]:
    try:
        AllowedNetworks(text.split(","))
    except ValueError:
        raise ValueError("must list CIDR ranges or `public`, with commas between") from None
    return text.split(",")


def addresses(text: str) -> list[str]:
    try:
        return [str(ip_network(part.strip())) for part in text.split(",") if part.strip()]
    except ValueError:
        raise ValueError("must list IP addresses or CIDR ranges, with commas between") from None


def redis_url(text: str) -> str:
    if text and not _is_url(text, "redis", "rediss"):
        raise ValueError("must be like redis://:password@host:6379/0, or rediss:// for TLS")
    return text


def postgres_url(text: str) -> str:
    if text and not text.startswith(("postgresql://", "postgres://")):
        raise ValueError("must start with postgresql://, or be unset for SQLite")
    return text


def event_store_url(text: str) -> str:
    if text and not text.startswith(("postgresql://", "postgres://")):
        parse_address(text)
    return text


def http_url(text: str) -> str:
    if text and not _is_url(text, "http", "https"):
        raise ValueError("must start with http:// or https:// and name a host")
    return text


def smtp_url(text: str) -> str:
    if text and not _is_url(text, "smtp", "smtp+tls", "smtp+ssl"):
        raise ValueError("must be like smtp+tls://user:password@host:587, smtp+ssl:// or smtp://")
    if text.startswith("smtp:") and urlsplit(text).username:
        raise ValueError("would send its password in the clear; use smtp+tls:// or smtp+ssl://")
    return text


def mail_address(text: str) -> str:
    if text and not (text.isprintable() and "@" in parseaddr(text)[1].strip("@")):
        raise ValueError("must be an address, such as sandwatch@example.com")
    return text


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be a whole number, at least 1")
    return int(text)


def log_level(text: str) -> str:
    if text.upper() not in logging.getLevelNamesMapping():
        raise ValueError("must be debug, info, warning or error")
    return text.upper()


def _is_url(text: str, *schemes: str) -> bool:
    try:
        url = urlsplit(text)
        return url.scheme in schemes and bool(url.hostname) and url.port != 0
    except ValueError:  # Its message quotes the URL.
        return False
