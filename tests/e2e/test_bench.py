import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_the_benchmark_runs_and_reports_what_it_compared(tmp_path):
    left_out = [f"--without={peer}" for peer in ("opensearch", "postgresql", "plain", "small")]
    options = ["--seconds=0.1", "--rounds=1", f"--out={tmp_path}/bench.json", *left_out]
    result = subprocess.run(
        [sys.executable, "-m", "bench", "peers", *options],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    assert "| Ingest against a bare durable insert, SQLite | ≥ 0.6× |" in result.stdout
    rounds = json.loads((tmp_path / "bench.json").read_text())["samples"]["peers"]
    assert [rounds[side][0]["events"] >= 1000 for side in ("embedded", "bare")] == [True, True]
