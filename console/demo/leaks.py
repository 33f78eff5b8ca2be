"""The few credentials that the simulated agents let slip. All are made up as they are needed."""

from dataclasses import dataclass
from datetime import datetime
from random import Random
from string import ascii_letters, digits

from console.demo.world import RUNNERS, Call, caller

# Of all calls.
_LEAK_RATE = 0.002


@dataclass(frozen=True)
class _Leak:
    tenant: str
    role: str
    tool: str
    # `{}` is where the random part of the value goes.
    excerpt: str
    length: int
    # Set for the one that leaves.
    destination: str = ""


_LEAKS = (
    _Leak("acme", "engineer", "shell", "export NPM_TOKEN=npm_{} && npm publish --dry-run", 36),
    _Leak(
        "globex", "analyst", "python", "connect('postgres://report:{}@warehouse:5432/sales')", 20
    ),
    _Leak("initech", "engineer", "shell", "STRIPE_API_KEY=sk_live_{} pytest -q tests/billing", 24),
    _Leak(
        "acme",
        "engineer",
        "http_fetch",
        "POST /api/pastes body='build failed with GITHUB_TOKEN=ghp_{} set'",
        36,
        "paste.example.net:443",
    ),
)


def leaky_call(random: Random, time: datetime) -> Call | None:
    """Now and then, a call that shows a credential."""
    if random.random() >= _LEAK_RATE:
        return None
    leak = random.choice(_LEAKS)
    # Seeded, so that each leak shows the same value every time.
    value = "".join(Random(leak.excerpt).choices(ascii_letters + digits, k=leak.length))
    excerpt = leak.excerpt.format(value)
    egress = {
        "destination": leak.destination,
        "decision": "allow",
        "bytes_out": random.randrange(900, 4000),
        "excerpt": excerpt,
    }
    context = caller(random, time, leak.tenant, leak.role)
    effects = {"egress": egress} if leak.destination else {}
    return Call(random.choice(RUNNERS), leak.tool, context, excerpt, effects=effects)
