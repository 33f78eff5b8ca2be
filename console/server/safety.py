"""Settings that are valid, but with which a production install must not start."""

from collections.abc import Iterator
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.core import checks

from trust.errors import Invalid
from trust.keyfiles import NAMES, key_file

# A cause and its remedy.
Danger = tuple[str, str]


def refuse_if_unsafe(*further: Danger) -> None:
    if found := [*dangers(), *further]:
        lines = "".join(f"\n- {cause} {remedy}" for cause, remedy in found)
        raise Invalid(f"These settings are not safe for production:{lines}")


def deploy_check(**_: Any) -> list[checks.CheckMessage]:
    """For `manage.py check --deploy`."""
    return [checks.Error(cause, hint=remedy, id="sandwatch.E001") for cause, remedy in dangers()]


def dangers() -> Iterator[Danger]:
    public = urlsplit(settings.PUBLIC_URL)
    if public.scheme != "https" and not is_local(public.hostname):
        yield (
            "SANDWATCH_PUBLIC_URL is plain HTTP, so tokens and sign-ins would travel in the clear.",
            "Put a TLS proxy in front, and give its https:// address.",
        )
    if "*" in settings.ALLOWED_HOSTS:
        yield "SANDWATCH_ALLOWED_HOSTS lets any name in.", "List the names in place of `*`."
    if any(ip_network(network).prefixlen == 0 for network in settings.TRUSTED_PROXIES):
        yield (
            "SANDWATCH_TRUSTED_PROXIES lets anyone claim any address.",
            "List only the addresses of your proxies.",
        )
    if any(_open_to_all(name) for name in NAMES):
        yield (
            f"Every account on this machine can get at the keys in {settings.KEYS_DIR}.",
            "Run `chmod o-rwx` on the folder or its files.",
        )
    if settings.DEMO:
        yield f"{settings.DATA_DIR} holds the demo.", "Choose another with SANDWATCH_DATA_DIR."
    for url, name in {
        settings.EVENT_STORE_URL: "EVENT_STORE_URL",
        settings.DATABASE_URL: "DATABASE_URL",
    }.items():
        yield from _unencrypted(url, name)
    broker = urlsplit(settings.BROKER_URL)
    if not is_local(broker.hostname) and not broker.password:
        yield (
            "SANDWATCH_BROKER_URL has no password, so anyone can send the workers tasks.",
            "Set `requirepass` in Redis, and use redis://:PASSWORD@host.",
        )


def listening_dangers(host: str) -> Iterator[Danger]:
    """A web node that others can reach belongs behind a proxy that it knows of."""
    if is_local(host):
        return
    if not settings.PUBLIC_URL.startswith("https:") and is_local(_host(settings.PUBLIC_URL)):
        yield (
            f"Sandwatch would listen on {host} in plain HTTP, with no TLS proxy in front.",
            "Set SANDWATCH_PUBLIC_URL to the proxy's https:// address.",
        )
    if all(ip_network(network).is_loopback for network in settings.TRUSTED_PROXIES):
        yield (
            f"Sandwatch would listen on {host}, but trusts no proxy on another machine.",
            "Set SANDWATCH_TRUSTED_PROXIES, or listen on 127.0.0.1.",
        )


def broker_dangers() -> Iterator[Danger]:
    if settings.DATABASE_URL and not settings.BROKER_URL:
        yield (
            "Without a broker, beat reaches no worker on another node.",
            "Set SANDWATCH_BROKER_URL to a Redis server.",
        )


def is_local(host: str | None) -> bool:
    """No host, or a path, is a socket on this machine."""
    if not host or host == "localhost" or host.lower().startswith(("/", "%2f")):
        return True
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return False


def _host(url: str) -> str | None:
    return urlsplit(url).hostname


def _open_to_all(name: str) -> bool:
    folder = settings.KEYS_DIR
    return bool(folder.stat().st_mode & 0o001 and key_file(folder, name).stat().st_mode & 0o006)


def _unencrypted(url: str, name: str) -> Iterator[Danger]:
    if not url.startswith("postgres"):
        return
    query = parse_qs(urlsplit(url).query)
    # Unless told otherwise, the driver falls back to plain text without a word.
    undecided = query.get("sslmode", ["prefer"])[-1] in ("allow", "prefer")
    if undecided and not is_local(query["host"][-1] if "host" in query else _host(url)):
        yield (
            f"SANDWATCH_{name} names another machine, and does not insist on TLS.",
            "Add ?sslmode=verify-full, or ?sslmode=disable on a network that only you can reach.",
        )
