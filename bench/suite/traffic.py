"""A fleet's events. Scripts are only stamped here, so that making load takes little CPU."""

import time
from collections.abc import Iterator
from functools import lru_cache
from itertools import accumulate, count
from random import Random

from bench.suite.sessions import scripts, zipf

RUNNERS = [f"r-{number:03}" for number in range(200)]
_TENANTS = [f"tenant-{letter}" for letter in "abcdefghijkl"]
_BUSYNESS = list(accumulate(weight**0.5 for weight in zipf(len(RUNNERS))))
_RETRIEVAL = b'"type":"retrieval"'


class Traffic:
    """Ids of events and of sessions are random. A runner serves one tenant, a session at a time."""

    def __init__(self, seed: int, boot: str = "b1") -> None:
        self._random, self._scripts = Random(f"{seed}/{boot}"), scripts(seed)
        tenants = Random(seed).choices(_TENANTS, zipf(len(_TENANTS)), k=len(RUNNERS))
        self._runners = [self._runner(*pair, boot) for pair in zip(RUNNERS, tenants, strict=True)]

    def lines(self, size: int, start: float, step: float, runner: int | None = None) -> list[bytes]:
        """Events `step` seconds apart, from one runner or from all."""
        if runner is None:
            senders = self._random.choices(self._runners, cum_weights=_BUSYNESS, k=size)
        else:
            senders = [self._runners[runner]] * size
        bits, lines = self._random.getrandbits, []
        for number, sender in enumerate(senders):
            second, micros = divmod(int((start + number * step) * 1e6), 1_000_000)
            lines.append(
                b'{"id":"%032x","time":"%b.%06dZ",%b'
                % (bits(128), _clock(second), micros, next(sender))
            )
        return lines

    def live(self, size: int, runner: int | None = None) -> bytes:
        """A body of events that have only just happened."""
        return b"\n".join(self.lines(size, time.time() - size / 10_000, 1 / 10_000, runner))

    def _runner(self, name: str, tenant: str, boot: str) -> Iterator[bytes]:
        numbers, owner = count(1), b'"resource_tenant":"%b",' % tenant.encode()
        while True:
            session = f"{self._random.getrandbits(48):012x}"
            head = (
                f'"runner":"{name}","boot":"{boot}","tenant":"{tenant}",'
                f'"session":"s-{session}","sandbox":"sb-{session}"'
            ).encode()
            for rest in self._random.choice(self._scripts):
                own = owner if rest.startswith(_RETRIEVAL) else b""
                yield b'%b,"seq":%d,%b%b' % (head, next(numbers), own, rest)


@lru_cache(maxsize=8)
def _clock(second: int) -> bytes:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second)).encode()
