"""Slow, oversized and deeply nested requests, to a web process whose memory is capped.

Each flood offers more bytes than the cap, so a server that kept them would run out of memory.
"""

import asyncio
import gzip
import json
import resource
from collections import Counter
from contextlib import suppress
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest
import requests

from tests.support.backstage import backstage
from tests.support.control import HandRunner
from tests.support.install import Install, bearer
from tests.support.programs import find_program
from tests.support.webs import web_node
from trust.http.connections import MAX_WAITING

pytestmark = pytest.mark.slow

MIB = 1024 * 1024
# For the web process and for its ingest process, each. Threads' stacks count in full.
CAP = 512 * MIB
SECONDS = 3
INGEST, CONTROL, API, PAGE = "/api/v1/events", "/control/v1/enrol", "/api/v1/toggles", "/sign-in"
LIMITS = {INGEST: 16 * MIB, CONTROL: 4 * MIB, API: MIB, PAGE: MIB}
CLOSED = "closed"


@pytest.fixture(scope="module")
def node(tmp_path_factory):
    limit = [find_program("prlimit"), f"--data={CAP}", "--stack=2097152"]
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    install = Install(tmp_path_factory.mktemp("capped"))
    install.env |= {"SANDWATCH_REQUEST_SECONDS": str(SECONDS), "SANDWATCH_INGEST_PROCESSES": "1"}
    runners = ["hostile", "honest"]
    tokens = backstage(install, "mint_tokens", users={"on-call": ["responder"]}, runners=runners)
    with web_node(install, *limit):
        yield SimpleNamespace(install=install, tokens=tokens, url=install.url, toggles=0)


@pytest.fixture(autouse=True)
def survives(node):
    processes = node.install.processes()
    yield
    event = {"time": "2026-03-02T10:00:00Z", "type": "other"}
    assert requests.post(node.url + INGEST, json=event, headers=bearer(node.tokens["honest"])).ok
    assert (node.install.process.poll(), node.install.processes()) == (None, processes)
    log = node.install.log.read_text()
    assert "MemoryError" not in log
    assert "Traceback" not in log


def set_a_toggle(node):
    """From the click to the runner's confirmation."""
    node.toggles += 1
    runner = HandRunner(node, token=node.tokens["honest"])
    terms = {"kind": "disable_tool", "target": f"tool-{node.toggles}", "reason": "Abuse"}
    headers = bearer(node.tokens["on-call"])
    toggle = requests.post(node.url + API, json=terms, headers=headers, timeout=30).json()
    assert runner.fetch().confirm().status_code == 204
    assert requests.get(f"{node.url}{API}/{toggle['id']}", headers=headers).json()["confirmed"] == 1


def headers_for(node, path):
    token = node.tokens["on-call" if path.startswith(API) else "hostile"]
    return bearer(token) | {"Content-Type": "application/json"}


def head(node, path, **more):
    headers = {"Host": "127.0.0.1"} | headers_for(node, path)
    headers |= {name.replace("_", "-"): value for name, value in more.items()}
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    return f"POST {path} HTTP/1.1\r\n{lines}\r\n".encode()


async def attempt(node, pieces, pause, opened):
    """Send until the server answers or hangs up. Returns its status."""
    reader, writer = await asyncio.open_connection("127.0.0.1", urlsplit(node.url).port)
    answer = asyncio.ensure_future(reader.read(12))
    with suppress(ConnectionError):
        for piece in pieces:
            if answer.done():
                break
            writer.write(piece)
            await writer.drain()
            await asyncio.sleep(pause)
            opened.set()
    opened.set()
    try:
        return int((await asyncio.wait_for(answer, 30))[9:] or 0) or CLOSED
    except ConnectionError:
        return CLOSED
    finally:
        writer.transport.abort()


def flood(node, requests_, pause=0):
    """Send them all at once, set a toggle meanwhile, and count how they were answered."""

    async def run():
        opened = [asyncio.Event() for _ in requests_]
        pairs = zip(requests_, opened, strict=True)
        answers = asyncio.gather(*(attempt(node, pieces, pause, event) for pieces, event in pairs))
        for event in opened:
            await event.wait()
        await asyncio.to_thread(set_a_toggle, node)
        return Counter(await answers)

    return asyncio.run(run())


def test_slow_headers_are_refused(node):
    dripping = [[head(node, path)[:-4], *[b"x"] * 100] for path in LIMITS] * 50
    blank_lines = [[b"\r\n"] * 100] * 20
    assert flood(node, dripping + blank_lines, pause=0.7).keys() - {CLOSED} == {408}


def test_more_silent_connections_than_may_wait_keep_nobody_out(node):
    assert flood(node, [[]] * (MAX_WAITING + 200)).keys() == {CLOSED}


def test_endless_headers_are_refused(node):
    start, chunked = b"GET / HTTP/1.1\r\n", head(node, API, Transfer_Encoding="chunked")
    endless = [
        [b"GET /", *[b"a" * MIB] * 64],
        [start + b"Cookie: ", *[b"a" * MIB] * 64],
        [start, *[b"a: b\r\n" * 100_000] * 64],
        [chunked + b"0\r\n", *[b"trailer: b\r\n" * 100_000] * 64],
    ]
    assert flood(node, endless * 4).keys() <= {431, CLOSED}
    refusal = requests.get(node.url, headers={"Cookie": "a" * 40_000})
    assert (refusal.status_code, "at most" in refusal.json()["error"]) == (431, True)


def test_a_pipeline_of_requests_is_cut_short(node):
    requests_ = [[b"GET /healthz HTTP/1.1\r\n\r\n" * 10_000] * 4] * 50
    assert flood(node, requests_).keys() <= {200, CLOSED}


@pytest.mark.parametrize("path", [INGEST, CONTROL, PAGE])
def test_bodies_that_never_end_are_refused(node, path):
    size, piece = LIMITS[path], b" " * (MIB // 4)
    almost = [head(node, path, Content_Length=size), *[piece] * (size // len(piece) - 1), piece[1:]]
    answers = flood(node, [almost] * (CAP * 5 // 4 // size))
    assert {408, 429} <= answers.keys() <= {408, 429, CLOSED}


def test_huge_bodies_are_refused_whether_or_not_they_say_so(node):
    chunk = b"%x\r\n%b\r\n" % (MIB // 4, b" " * (MIB // 4))
    for path in (*LIMITS, "/v1/logs", "/control/v1/confirm", "/opa/v1/status"):
        declared = [head(node, path, Content_Length=2**40)]
        chunked = [head(node, path, Transfer_Encoding="chunked"), *[chunk] * (8 * CAP // MIB)]
        assert flood(node, [declared, chunked]) == {413: 2}, path


def test_an_answer_that_nobody_reads_is_dropped(node):
    async def run():
        port = urlsplit(node.url).port
        reader, writer = await asyncio.open_connection("127.0.0.1", port, limit=1024)
        script = "/static/drf_spectacular_sidecar/swagger-ui-dist/swagger-ui-bundle.js"
        writer.write(f"GET {script} HTTP/1.1\r\nHost: 127.0.0.1\r\n\r\n".encode() * 15)
        await asyncio.sleep(2 * SECONDS)
        received = bytearray()
        with suppress(ConnectionError):
            while piece := await asyncio.wait_for(reader.read(MIB), 30):
                received += piece
        return received.count(b"HTTP/1.1 200 OK")

    assert 0 < asyncio.run(run()) < 15


def post(node, path, body, **headers):
    return requests.post(node.url + path, body, headers=headers_for(node, path) | headers)


def test_compression_bombs_are_refused(node):
    bomb = gzip.compress(bytes(16 * MIB)) * (CAP // (16 * MIB) + 1)
    # Only ingest unpacks anything.
    for path, status in {INGEST: 413, "/v1/logs": 413, CONTROL: 400, API: 400}.items():
        assert post(node, path, bomb, **{"Content-Encoding": "gzip"}).status_code == status


@pytest.mark.parametrize("path", [INGEST, "/v1/logs", CONTROL, "/opa/v1/status", API])
def test_deep_nesting_is_refused(node, path):
    depth = 50_000
    for body in (b"[" * depth + b"]" * depth, b'{"a":' * depth + b"1" + b"}" * depth):
        reply = post(node, path, body)
        assert reply.json()["rejected"] if path == INGEST else reply.status_code == 400


def test_millions_of_empty_parts_are_refused_before_they_are_built(node):
    def field(tag, content):
        size = bytes(len(content) >> shift & 127 | 128 for shift in (0, 7, 14, 21))
        return bytes([tag]) + size + b"\0" + content

    spans = field(0x0A, field(0x12, b"\x12\0" * (8 * MIB - 10)))
    reply = post(node, "/v1/traces", spans, **{"Content-Type": "application/x-protobuf"})
    assert (reply.status_code, b"parts" in reply.content) == (413, True)
    [rejected] = post(node, INGEST, b'{"a":[' + b"{}," * (2 * MIB) + b"0]}").json()["rejected"]
    assert "too many lists and objects" in rejected["error"]
    for path in (CONTROL, API):
        assert (
            post(node, path, b'{"a":[' + b"{}," * (LIMITS[path] // 3 - 9) + b"0]}").status_code
            == 400
        )


def test_yaml_that_would_expand_or_nest_without_end_is_refused(node):
    laughs = "a0: &a0 [x]\n" + "".join(
        f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}x]\n" for n in range(12)
    )
    for source in (laughs, "[" * 50_000):
        body = json.dumps({"source": source, "changelog": "Bomb"})
        reply = requests.post(f"{node.url}/api/v1/bundles", body, headers=headers_for(node, API))
        assert reply.status_code == 400
    set_a_toggle(node)
