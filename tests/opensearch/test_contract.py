"""The store's one contract suite, on this folder's cluster."""

from tests.ingest.store.test_contract import *  # noqa: F403
from tests.ingest.store.test_expiry import *  # noqa: F403
from tests.ingest.store.test_revisions import *  # noqa: F403
