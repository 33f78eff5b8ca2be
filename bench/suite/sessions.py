"""Seeded scripts of agents' sessions, as JSON that lacks only ids, times and who sent it."""

import string
import sysconfig
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, TypeVar

import msgspec

Item = TypeVar("Item")
Fields = dict[str, Any]

_SCRIPTS = 600
_STEPS = (8, 36)
# Of calls, which are nearly half of the events.
_DENIED_SHARE = 0.03
_SECRET_SHARE = 0.025
_LONG_SHARE = 0.125
_LONG_BYTES = 2000
_ROLES = {
    "engineer": ("shell", "read_file", "python", "http_fetch", "write_file", "git"),
    "analyst": ("search", "sql_query", "python", "http_fetch", "plot"),
    "support": ("search", "crm_lookup", "http_fetch", "draft_reply"),
    "reviewer": ("read_file", "git", "search"),
}
_REASONS = ("tool_not_allowed", "confirmation_required", "rate_limited", "bad_arguments")
_HOSTS = [f"{name}.example-{n}.com:443" for n in range(20) for name in ("api", "cdn")]
_COMMANDS = (
    "pytest -q tests/{0}/test_{1}.py",
    "SELECT {0}, count(*) FROM {1} GROUP BY 1",
    "src/{0}/{1}.py",
    "grep -rn {0} docs/{1}",
    "why did {0} fall after the {1} change",
)
_WORDS = ("billing", "orders", "signup", "refund", "region", "invoice", "cohort", "export", "quota")
_SOURCES = ("argparse", "calendar", "csv", "difflib", "pathlib", "shutil", "statistics", "tarfile")


@cache
def scripts(seed: int) -> list[list[bytes]]:
    """Each event is the end of an object, from its `type` to the closing brace."""
    writer = _Writer(seed)
    return [[msgspec.json.encode(event)[1:] for event in writer.session()] for _ in range(_SCRIPTS)]


def zipf(count: int) -> list[float]:
    return [1 / rank for rank in range(1, count + 1)]


class _Writer:
    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        library = Path(sysconfig.get_path("stdlib"))
        paths = [library / f"{name}.py" for name in _SOURCES]
        self._code = "".join(path.read_text() for path in paths if path.exists())
        self._secrets = [self._secret(n) for n in range(40)]

    def session(self) -> Iterator[Fields]:
        random, role = self._random, self._skewed(list(_ROLES))
        caller = {
            "user": f"u-{self._skewed(range(300))}",
            "role": role,
            "endpoint": f"/v1/{role}/{self._skewed(('agent', 'batch'))}",
            "policy": "default@7",
        }
        question = " ".join(self._command() for _ in range(3))
        yield {"type": "input", "decision": "allow", "excerpt": question} | caller
        for number in range(random.randint(*_STEPS)):
            shared = caller | {"call": f"c-{number}", "tool": self._skewed(_ROLES[role])}
            yield from (event | shared for event in self._call(shared["tool"]))

    def _call(self, tool: str) -> Iterator[Fields]:
        random = self._random
        call = {"type": "tool_call", "excerpt": self._command()}
        # In calls only: a session that read one and then went out would be an incident.
        if random.random() < _SECRET_SHARE:
            rest = self._output() if random.random() < _LONG_SHARE else ""
            call["excerpt"] = f"{self._skewed(self._secrets)}\n{rest}"[:_LONG_BYTES]
        if random.random() < _DENIED_SHARE:
            yield call | {"decision": "deny", "reason": self._skewed(_REASONS)}
            return
        yield call | {"decision": "allow"}
        if tool == "http_fetch":
            yield {
                "type": "egress",
                "decision": "allow",
                "destination": self._skewed(_HOSTS),
                "bytes_out": int(random.lognormvariate(6.5, 0.6)),
                "bytes_in": int(random.lognormvariate(10, 1.2)),
            }
        elif tool == "search":
            yield {"type": "retrieval", "resource": f"doc/{random.randrange(9999)}"}
        yield {
            "type": "tool_result",
            "excerpt": self._output() if random.random() < _LONG_SHARE else "ok",
            "attributes": {"exit_code": 0, "duration_ms": int(random.lognormvariate(5, 1))},
        }

    def _command(self) -> str:
        return self._random.choice(_COMMANDS).format(*self._random.sample(_WORDS, 2))

    def _output(self) -> str:
        """Source code or a log."""
        random = self._random
        if random.random() < 0.5:
            start = random.randrange(len(self._code) - _LONG_BYTES)
            text = self._code[start : start + _LONG_BYTES]
        else:
            text = "".join(
                f"12:{n:02}:07 INFO {self._command()} took {random.randrange(900)} ms\n"
                for n in range(50)
            )
        return text[:_LONG_BYTES]

    def _secret(self, number: int) -> str:
        noise = "".join(self._random.choices(string.ascii_letters + string.digits, k=36))
        return (
            f"git clone https://ghp_{noise}@git.example.com/app",
            f"curl -H 'Authorization: Bearer {noise}' https://api.example.com/v2/orders",
            f"psql postgresql://app:{noise[:16]}@db.example.com/orders",
            f"export PAYMENTS_API_KEY={noise}",
        )[number % 4]

    def _skewed(self, items: Sequence[Item]) -> Item:
        return self._random.choices(items, zipf(len(items)))[0]
