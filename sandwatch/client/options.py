"""A client's settings. A mistake in them is the one thing for which the client raises."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import SplitResult, urlsplit

from sandwatch.control.state import Restriction
from sandwatch.policy.bundle import Bundle
from sandwatch.tokens import lasting_part

ToggleHook = Callable[[Restriction], str | None]
BundleHook = Callable[[Bundle], object]


@dataclass(frozen=True, kw_only=True, repr=False)
class Options:
    url: SplitResult
    token: str
    # What it registers with; empty unless the token is an enrolment token.
    runner_key: bytes = b""
    root_hash: str
    folder: Path
    listen: tuple[str, int] | None
    advertise: str
    ephemeral: bool
    max_spool_bytes: int
    on_toggle: ToggleHook | None
    on_bundle: BundleHook | None


def required(name: str, given: str | None) -> str:
    variable = f"SANDWATCH_{name.upper()}"
    if value := (given or os.environ.get(variable, "")).strip():
        return value
    raise ValueError(f"the client needs a {name}: pass one, or set {variable}")


def setting(variable: str) -> str:
    """For a command, which can be given it only by its environment."""
    value = os.environ.get(variable, "").strip()
    if not (value and value.isascii() and value.isprintable()):
        raise ValueError(f"Set {variable} to reach the console: one line of ASCII.")
    return value


def http_url(what: str, text: str) -> SplitResult:
    url = urlsplit(text.rstrip("/"))
    if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
        raise ValueError(f"{what} must start with http:// or https:// and name a host")
    return url


def listen_address(listen: bool | str, advertise: str) -> tuple[str, int] | None:
    if advertise:
        http_url("advertise", advertise)
        if not listen:
            raise ValueError("advertise has no use without listen")
    if isinstance(listen, bool):
        return ("127.0.0.1", 0) if listen else None
    host, _, port = listen.rpartition(":")
    if not (port.isdecimal() and int(port) < 2**16):
        raise ValueError('listen is True, or an address such as "10.0.0.5:7400"')
    host = host.strip("[]") or "127.0.0.1"
    if host in ("0.0.0.0", "::") and not advertise:
        raise ValueError(f"to listen on {host}, give the URL that the console calls as advertise")
    return host, int(port)


def token_hash(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()[:16]


def chosen_folder(given: str | os.PathLike[str] | None, token: str) -> Path:
    """Absolute, since the host may change directory."""
    if given := given or os.environ.get("SANDWATCH_CLIENT_DIR"):
        return Path(given).absolute()
    try:
        base = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
    except RuntimeError:  # A container's user may have no home.
        base = Path(".local", "state")
    return (base / "sandwatch-client" / token_hash(lasting_part(token))).absolute()
