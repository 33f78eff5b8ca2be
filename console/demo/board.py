"""Which incidents are under way, shared by the demo's page and the simulated fleet.

They are files in the data folder, so that a real install's database has no table for the demo.
"""

import shutil
from datetime import datetime
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Literal

import msgspec
from django.conf import settings

from console.demo.playing import Phase


class Run(msgspec.Struct, frozen=True):
    started_at: datetime
    phase: Phase | Literal["called_off"] = "running"

    @property
    def is_under_way(self) -> bool:
        return self.phase in ("running", "ending")


def runs() -> dict[str, Run]:
    """The latest of each incident."""
    paths = _folder().glob("*.json")
    return {path.stem: msgspec.json.decode(path.read_bytes(), type=Run) for path in paths}


def post(name: str, run: Run) -> None:
    _folder().mkdir(exist_ok=True)
    with NamedTemporaryFile(dir=_folder(), delete=False) as draft:
        draft.write(msgspec.json.encode(run))
    Path(draft.name).replace(_folder() / f"{name}.json")


def clear() -> None:
    shutil.rmtree(_folder(), ignore_errors=True)


def _folder() -> Path:
    return Path(settings.DATA_DIR) / "incidents"
