import pytest

from console.environment import event_store_url
from ingest.store.interface import Filter, StoreUnavailable
from ingest.store.opening import open_store
from ingest.store.opensearch.address import parse_address
from tests.support.services import free_port
from trust.scope import EVERYTHING


def test_a_url_names_nodes_an_account_and_options():
    address = parse_address("opensearch+https://me:a%2Cb@one,[::1]:9201/eu_1?replicas=2&shards=3")
    assert address.nodes == (("one", 9200), ("::1", 9201))
    assert (address.credentials, address.prefix) == (("me", "a,b"), "eu_1")
    assert (address.tls, address.replicas, address.shards) == (True, 2, 3)
    plain = parse_address("opensearch+http://one")
    assert (plain.tls, plain.prefix, plain.replicas) == (False, "sandwatch", 1)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("https://me:hidden@one", "must be like"),
        ("opensearch+https://me:hidden@one,", "must be like"),
        ("opensearch+https://me:hidden@one:port", "must be like"),
        ("opensearch+https://me:hidden/@one", "its path"),
        ("opensearch+https://one/a-*", "its path"),
        ("opensearch+http://me:hidden@one", "needs opensearch.https"),
        ("opensearch+https://one?ca=missing.pem", "CA file"),
        ("opensearch+https://one?verify=false", "only the options"),
        ("opensearch+https://one?shards=0", "at least 1"),
    ],
)
def test_a_bad_url_is_refused_by_its_cause_and_never_quoted(url, cause):
    with pytest.raises(ValueError, match=cause) as refusal:
        event_store_url(url)
    assert "hidden" not in str(refusal.value)


def test_a_cluster_that_is_away_is_a_passing_fault():
    store = open_store(f"opensearch+http://127.0.0.1:{free_port()}")
    with pytest.raises(StoreUnavailable):
        store.page(EVERYTHING, Filter(), limit=1)
