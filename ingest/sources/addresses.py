"""Destinations as `host:port`, from the parts that emitters give."""

from typing import Any
from urllib.parse import urlsplit

from ingest.sources.fields import fitting

_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443, "ftp": 21}


def joined(host: Any, port: Any = None) -> str:
    if not isinstance(host, str) or host in ("", "-"):
        return ""
    name = host.rstrip(".")
    if not (port := fitting("seq", port)):
        return name
    return f"[{name}]:{port}" if ":" in name and not name.startswith("[") else f"{name}:{port}"


def of_url(url: Any) -> str:
    """Without the user, who may come with a password. A CONNECT's `host:port` is a URL too."""
    if not isinstance(url, str):
        return ""
    try:
        parts = urlsplit(url if "://" in url else f"//{url}")
        # Not `hostname`, whose lower case would hide a key in the name from redaction.
        host = without_port(parts.netloc.rpartition("@")[2])
        return joined(host, parts.port or _PORTS.get(parts.scheme))
    except ValueError:
        return ""


def without_port(address: Any) -> str:
    if not isinstance(address, str):
        return ""
    if address.startswith("["):
        return address[1:].partition("]")[0]
    return address.partition(":")[0] if address.count(":") == 1 else address


def pod_name(namespace: Any, name: Any) -> str:
    if not isinstance(name, str) or name in ("", "<NA>"):
        return ""
    return f"{namespace}/{name}" if namespace and isinstance(namespace, str) else name
