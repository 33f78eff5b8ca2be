"""Finds the console's pages by following its links, and times them as a browser would get them."""

import html
import re
import time
import urllib.error
import urllib.request
from urllib.parse import urlsplit

from bench.suite import inside
from bench.suite.server import Server

_LINK = re.compile(r'<a [^>]*?href="(/[^"#]*)')
_ROW = re.compile(r"/[0-9a-f]*[0-9][0-9a-f]*(?=/|$)")
_NO_PAGES = ("/api/", "/static/")
# Each of these is also timed over a week, where its default is an hour.
_RANGED = ("/", "/denies", "/egress", "/tools", "/secrets", "/events", "/fleet")
# Of pages that differ only in a name, this many stand for all.
_MOST_ALIKE = 4


class Visitor:
    def __init__(self, server: Server) -> None:
        self._url = server.url
        self._browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        roles = ["admin", "approver", "auditor", "responder"]
        _, link = server.call(inside.person, "visitor", roles)
        self._browser.addheaders = [("Sec-Fetch-Site", "none"), ("Accept", "text/html")]
        self._browser.open(link).close()

    def pages(self) -> dict[str, str]:
        """An address for each kind of page, by its path with ids left out."""
        queue = {"/": "/"} | {f"{path}?range=7d": f"{path}?range=7d" for path in _RANGED}
        found: dict[str, str] = {}
        tried: set[str] = set()
        while waiting := [kind for kind in queue if kind not in tried]:
            for kind in waiting:
                tried.add(kind)
                try:
                    if text := self._read(queue[kind]):
                        found[kind] = queue[kind]
                except OSError:  # Timing it then reports the fault, and the others go on.
                    text, found[kind] = "", queue[kind]
                for link in map(html.unescape, _LINK.findall(text)):
                    path = _ROW.sub("/*", urlsplit(link).path)
                    if not path.startswith(_NO_PAGES) and _has_room(path, queue):
                        queue.setdefault(path, path if path in _RANGED else link)
        if not found.keys() >= set(_RANGED):
            raise RuntimeError(f"Only these pages were reached: {', '.join(found)}")
        return found

    def seconds_for(self, address: str) -> float:
        began = time.perf_counter()
        if not self._read(address):
            raise RuntimeError(f"{address} gave no page.")
        return time.perf_counter() - began

    def _read(self, address: str) -> str:
        """Empty for a download, or for what this person may not open."""
        try:
            with self._browser.open(self._url + address, timeout=120) as reply:
                is_page = reply.headers.get_content_type() == "text/html"
                return str(reply.read().decode()) if is_page else ""
        except urllib.error.HTTPError as error:
            if error.code >= 500:
                raise
            return ""


def _has_room(path: str, known: dict[str, str]) -> bool:
    parent = path.rpartition("/")[0]
    return not parent or sum(k.rpartition("/")[0] == parent for k in known) < _MOST_ALIKE
