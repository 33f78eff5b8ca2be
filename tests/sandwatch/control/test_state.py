import json
from pathlib import Path

import msgspec
import pytest

from sandwatch.client import options
from sandwatch.client.keeper import Keeper
from sandwatch.control.messages import Welcome
from sandwatch.signatures import Signed

VECTORS = json.loads((Path(__file__).parents[3] / "docs/signature-vectors.json").read_bytes())


@pytest.fixture
def keeper(tmp_path):
    settings = options.Options(
        url=options.http_url("url", "http://127.0.0.1"),
        token="unused",
        root_hash=VECTORS["root_hash"],
        folder=tmp_path,
        listen=None,
        advertise="",
        ephemeral=False,
        max_spool_bytes=0,
        on_toggle=None,
        on_bundle=None,
    )
    keeper, held = Keeper(settings, "i-1", None), msgspec.convert(VECTORS["held"], Signed)
    keeper.welcome(Welcome(runner="r", fleet=VECTORS["fleet"], fingerprint_key=b"k", state=held))
    assert not keeper.offer(held).error
    return keeper


@pytest.mark.parametrize("case", VECTORS["cases"], ids=lambda case: case["about"])
def test_the_published_vectors_hold(keeper, case):
    before = keeper.held.hash
    keeper.offer(msgspec.convert(case["signed"], Signed))
    assert keeper.held.hash == (case["hash"] or before)
