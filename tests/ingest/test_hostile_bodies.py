"""Whatever a sender posts, the server takes it or names a fault that is the sender's."""

import gzip
import random

import pytest
import requests
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from console.asgi import application
from ingest.mappings.actions import save_mapping
from tests.support.emitters import LINES, TIME
from tests.support.server import serving
from trust.actors import SYSTEM
from trust.tokens.actions import create_token

pytestmark = pytest.mark.django_db(transaction=True)

PATHS = [
    *(f"/api/v1/sources/{name}" for name in (*LINES, "auto", "mapped")),
    *("/api/v1/events", "/api/v1/sources/opa/logs", "/v1/logs", "/v1/traces"),
]
PIECES = [
    *(b"\0", b"\n", b"\r", b"\xff\xfe", b"\x1f\x8b", b"\xed\xa0\x80", b'"', b"{", b"]", b","),
    *(rb"\ud800", rb"\u0000", b"NaN", b"1e999", b"9" * 5000, b"[" * 2000, b'{"log":' * 40),
]
ZONES = ["\0", "../a", "Europe", "+23:59", "a" * 300, "\u202e"]


def protobuf():
    request = ExportLogsServiceRequest()
    records = request.resource_logs.add().scope_logs.add().log_records
    record = records.add(time_unix_nano=2**64 - 1, trace_id=b"t" * 16)
    record.attributes.add(key="sandwatch.seq").value.double_value = float("inf")
    value = records.add(time_unix_nano=10**18).body
    for _ in range(30):
        value = value.array_value.values.add()
    value.bytes_value = b"\0\xff"
    return request.SerializeToString()


def damaged(body, chance):
    for _ in range(chance.randrange(4)):
        at = chance.randrange(len(body) + 1)
        piece = chance.choice([*PIECES, chance.randbytes(3)])
        body = body[:at] + piece + body[at + chance.randrange(4) :]
    return body


def requests_to(path, chance):
    own = LINES.get(path.split("/")[-1], LINES["opa" if "opa" in path else "native"]).encode()
    table = f"time,type,seq\n{TIME},other,1\n0001-01-01 00:00,other,\n9999-12-31 23:59,other,\n"
    bodies = [own, own, own, LINES["otlp"].encode(), table.encode(), protobuf()]
    for body in bodies * 4:
        media = "application/x-protobuf" if body == protobuf() else "application/json"
        headers, body = {"Content-Type": media}, damaged(body, chance)
        if chance.random() < 0.15:
            headers["Content-Encoding"] = chance.choice(["gzip", "zstd", "deflate", "br"])
            body = damaged(gzip.compress(body, mtime=0), chance)
        query = {"timezone": chance.choice(ZONES)} if chance.random() < 0.15 else {}
        yield {"data": body, "headers": headers, "params": query}


def test_no_bytes_get_a_server_error_or_a_request_to_send_them_again(store, settings):
    settings.INGEST_PROCESSES = 1
    save_mapping(SYSTEM, "mapped", "fields: {time: time, tool: {from: tool, match: .+}}")
    chance, seen = random.Random(0), set()
    with serving(application) as url, requests.Session() as http:
        http.headers["Authorization"] = f"Bearer {create_token(SYSTEM, 'shipper', 'logs')[1]}"
        for path in PATHS:
            for request in requests_to(path, chance):
                status = http.post(url + path, timeout=60, **request).status_code
                assert status in (200, 400, 415), (path, request)
                seen.add(status)
    assert seen == {200, 400, 415}
