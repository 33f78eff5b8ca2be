"""Gets one URL through the runner's proxy. The body goes to stdout, and the status to stderr."""

import http.client
import json
import os
import socket
import sys
from urllib.parse import quote, urlsplit


def to_proxy(*_: object) -> socket.socket:
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(os.environ["PROXY_SOCKET"])
    # http.client sets an option of TCP, and forgives only one way for that to fail.
    return Plain(fileno=connection.detach())


class Plain(socket.socket):
    def setsockopt(self, *_: object) -> None:
        pass


def get(url: str, credential: str) -> http.client.HTTPResponse:
    parts, secure = urlsplit(url), url.startswith("https:")
    host = (parts.hostname or "").encode("idna").decode()
    authority = f"{f'[{host}]' if ':' in host else host}:{parts.port or (443 if secure else 80)}"
    path = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
    path = quote(path, safe="%/?:@!$&'()*+,;=[]")
    headers = {"User-Agent": "sandwatch-fetch"}
    if credential:
        token = os.environ.get(f"{credential.upper()}_TOKEN")
        if not token:
            sys.exit(f"This call has no credential named {credential}.")
        headers["Authorization"] = f"Bearer {token}"
    connection = http.client.HTTPConnection("proxy")
    if secure and not credential:
        connection = http.client.HTTPSConnection("proxy")
        connection.set_tunnel(host, parts.port or 443)
    else:  # For a credential, the proxy speaks TLS onward.
        path = f"http://{authority}{path}"
    vars(connection)["_create_connection"] = to_proxy
    connection.request("GET", path, headers=headers)
    return connection.getresponse()


def main(url: str, save_as: str = "", credential: str = "") -> int:
    reply = get(url, credential)
    print(f"HTTP {reply.status}", reply.getheader("Location", ""), file=sys.stderr)
    with open(f"out/{save_as}" if save_as else 1, "wb") as body:
        while chunk := reply.read1(65536):
            body.write(chunk)
            body.flush()
    if reply.length:
        sys.exit(f"The body ended {reply.length} bytes early.")
    return int(reply.status >= 400)


if __name__ == "__main__":
    try:
        sys.exit(main(**json.load(sys.stdin.buffer)))
    except (OSError, ValueError, http.client.HTTPException) as error:
        sys.exit(f"The request failed: {error}")
