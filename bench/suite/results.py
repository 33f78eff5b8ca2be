"""Prints and saves each figure as soon as it is known, so that a late failure loses nothing."""

import json
import os
import platform
import re
import sqlite3
import sys
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bench.suite.plan import Plan

_STARTED = time.monotonic()


@dataclass(frozen=True)
class Target:
    sign: str
    ratio: float

    def is_met(self, ratio: float) -> bool:
        return ratio >= self.ratio if self.sign == "≥" else ratio <= self.ratio


def say(text: str) -> None:
    minutes, seconds = divmod(int(time.monotonic() - _STARTED), 60)
    print(f"[{minutes:2}:{seconds:02}] {text}", file=sys.stderr, flush=True)


class Results:
    def __init__(self, path: Path, plan: Plan) -> None:
        self.failures: dict[str, str] = {}
        self._path, self._plan, self._machine = path, plan, _machine()
        self._ratios: list[list[str]] = []
        self._figures: list[list[str]] = []
        self._samples: dict[str, Any] = {}

    def compare(
        self, measure: str, ratio: float, target: Target, detail: str, *, errors: int = 0
    ) -> None:
        """A rate with errors misses its target, as either side's pauses would sway it."""
        verdict = ", a miss" if errors or not target.is_met(ratio) else ""
        shown = f"{ratio:,.{2 if ratio < 10 else 0}f}×{verdict}"
        self._ratios.append([measure, f"{target.sign} {target.ratio:g}×", shown, detail])
        self._tell(" | ".join(self._ratios[-1]))

    def state(self, measure: str, figure: str) -> None:
        self._figures.append([measure, figure])
        self._tell(f"{measure} | {figure}")

    def keep(self, name: str, samples: Any) -> None:
        """What a figure was worked out from. It goes only to the file."""
        self._samples[name] = samples
        self._save()

    @contextmanager
    def guarding(self, name: str) -> Iterator[None]:
        try:
            yield
        except KeyboardInterrupt:
            raise
        except BaseException as error:  # Such as the tests' way of saying that a program is absent.
            traceback.print_exc()
            self.failures[name] = f"{type(error).__name__}: {error}"
            self._tell(f"{name} FAILED")

    def markdown(self) -> str:
        parts = [
            self._machine,
            _table(["Measure", "Target", "Result", "Figures"], self._ratios),
            _table(["Measure", "Figure"], self._figures),
            *(f"Not measured: {name} ({why})" for name, why in self.failures.items()),
        ]
        return "\n\n".join(filter(None, parts))

    def _tell(self, text: str) -> None:
        say(text)
        self._save()

    def _save(self) -> None:
        saved = {
            "machine": self._machine,
            "plan": asdict(self._plan),
            "ratios": self._ratios,
            "figures": self._figures,
            "failures": self.failures,
            "samples": self._samples,
        }
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.write_text(json.dumps(saved, indent=1, ensure_ascii=False, default=asdict))
        self._path.with_suffix(".md").write_text(f"{self.markdown()}\n")


def _table(heads: list[str], rows: list[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in (heads, *rows)]
    return "\n".join([lines[0], "|---" * len(heads) + "|", *lines[1:]]) if rows else ""


def _machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return (
        f"{len(os.sched_getaffinity(0))} CPUs ({model[1] if model else platform.machine()}), "
        f"{memory / 2**30:.0f} GiB of memory, Python {platform.python_version()}, "
        f"SQLite {sqlite3.sqlite_version}."
    )
