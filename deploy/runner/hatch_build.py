"""Takes the light wheel's files, version, bounds and commands from the full project's."""

import re
import tomllib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

ROOT = Path(__file__).resolve().parents[2]
NEEDED = re.compile(
    r"(cryptography|detect-secrets|google-re2|h11|idna|msgspec|pyseccomp|pyyaml|typer|wasmtime)\b"
)


class Metadata(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        full = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
        metadata |= {key: full[key] for key in ("version", "license", "requires-python", "scripts")}
        metadata["dependencies"] = list(filter(NEEDED.match, full["dependencies"]))
        metadata["entry-points"] = {
            group: {name: at for name, at in entries.items() if at.startswith("sandwatch.")}
            for group, entries in full["entry-points"].items()
        }


class Files(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build_data["extra_metadata"][str(ROOT / "LICENSE")] = "LICENSE"
        for path in (ROOT / "sandwatch").rglob("*"):
            if path.is_file() and "__pycache__" not in path.parts:
                build_data["force_include"][str(path)] = str(path.relative_to(ROOT))
