"""These tests share one cluster, so run them in one process: `pytest -m opensearch`."""

import pytest

from tests.support.opensearch import OPENSEARCH_URL, empty_opensearch_store, opensearch_cluster


@pytest.fixture(scope="session")
def nodes():
    """A test may kill the second. The first is enough for the others."""
    with opensearch_cluster(2) as nodes:
        yield nodes


@pytest.fixture(scope="session")
def node_url(request):
    return OPENSEARCH_URL or request.getfixturevalue("nodes")[0].url


@pytest.fixture
def store_url(node_url):
    with empty_opensearch_store(node_url) as url:
        yield url
