"""The peer: one OpenSearch node, indexing the same events with no redaction or rollups."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import msgspec

from bench.suite.plan import Plan
from bench.suite.sending import BATCH, CONNECTIONS, Sent, bodies, lasting, send
from bench.suite.traffic import Traffic

_HEAP_MB = 2048
# The compiler takes this many rounds' time to finish with the hot paths.
_WARMING_ROUNDS = 7
_ID = slice(len(b'{"id":"'), len(b'{"id":"') + 32)
_INDEX = {
    "settings": {"number_of_shards": 1, "number_of_replicas": 0, "translog.durability": "request"},
    "mappings": {
        "dynamic_templates": [
            {"names": {"match_mapping_type": "string", "mapping": {"type": "keyword"}}}
        ],
        "properties": {"time": {"type": "date_nanos"}, "excerpt": {"type": "text"}},
    },
}


@contextmanager
def opensearch_side(plan: Plan) -> Iterator[dict[str, Callable[[], Sent]]]:
    from tests.support.opensearch import opensearch_cluster

    traffic = Traffic(plan.seed, "live")

    def body() -> bytes:
        lines = traffic.live(BATCH).split(b"\n")
        return b"".join(b'{"create":{"_id":"%b"}}\n%b\n' % (line[_ID], line) for line in lines)

    with opensearch_cluster(heap_mb=_HEAP_MB, jvm_options=["-XX:+UseG1GC"]) as [node]:

        def index(seconds: float = plan.seconds) -> Sent:
            going = lasting(seconds)
            senders = [("", bodies(body, going)) for _ in range(CONNECTIONS)]
            sent = send(f"{node.url}/events/_bulk?filter_path=errors", senders, _indexed)
            # Off the clock, so that its leftover work is not done in the next side's time.
            node.call("POST", "/events/_flush")
            return sent

        node.call("PUT", "/events", _INDEX)
        index(_WARMING_ROUNDS * plan.seconds)
        yield {"opensearch": index}


def _indexed(reply: bytes) -> int:
    if msgspec.json.decode(reply)["errors"]:
        raise RuntimeError("OpenSearch refused some events.")
    return BATCH
