"""The one door for URLs that come from a page, the API or a runner."""

import socket
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass

import aiohttp
from django.conf import settings
from yarl import URL

from sandwatch.networks import AllowedNetworks
from trust.errors import Invalid

MAX_REPLY_BYTES = 64 * 1024
MAX_URL_LENGTH = 2000


class CallFailed(Exception):
    """The message never holds the URL's path or query, which may be secret."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes


def checked_url(text: str) -> URL:
    """Check the form. The address is checked at each call, since a name can change its address."""
    try:
        url = URL(text)
    except ValueError:
        url = URL()
    well_formed = url.scheme in ("http", "https") and url.raw_host and text.isprintable()
    if not well_formed or len(text) > MAX_URL_LENGTH:
        raise Invalid("The URL must start with http:// or https:// and name a host.")
    return url


class Door:
    def __init__(self, session: aiohttp.ClientSession) -> None:
        self._session = session

    async def post(
        self, url: str, body: bytes, headers: Mapping[str, str], *, seconds: float
    ) -> Reply:
        """Follow no redirect, and read at most MAX_REPLY_BYTES of the reply."""
        target = checked_url(url)
        try:
            async with self._session.post(
                target,
                data=body,
                headers={"Accept-Encoding": "identity", **headers},
                allow_redirects=False,
                timeout=aiohttp.ClientTimeout(total=seconds),
            ) as response:
                reply = b""
                while room := MAX_REPLY_BYTES - len(reply):
                    if not (chunk := await response.content.read(room)):
                        break
                    reply += chunk
                return Reply(response.status, response.headers, reply)
        except TimeoutError:
            raise CallFailed(f"{target.host} did not answer within {seconds:g} s") from None
        except aiohttp.ClientConnectorError as error:
            cause = error.os_error.strerror or error.os_error
            raise CallFailed(f"cannot connect to {target.host}: {cause}") from None
        except (aiohttp.ClientError, ValueError) as error:
            raise CallFailed(
                f"{target.host} gave no usable reply ({type(error).__name__})"
            ) from None


@asynccontextmanager
async def open_door() -> AsyncIterator[Door]:
    allowed = AllowedNetworks(settings.ALLOWED_NETWORKS)

    def checked_socket(resolved: aiohttp.AddrInfoType) -> socket.socket:
        # This sees the very address about to be dialled, so a name cannot rebind in between.
        family, kind, protocol, _, address = resolved
        if not allowed.allows(str(address[0])):
            raise OSError(f"{address[0]} is not in SANDWATCH_ALLOWED_NETWORKS")
        return socket.socket(family, kind, protocol)

    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0, socket_factory=checked_socket),
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        headers={"User-Agent": "Sandwatch"},
    ) as session:
        yield Door(session)
