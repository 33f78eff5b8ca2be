"""The few credentials that the simulated agents let slip. All are made up as they are needed."""

from random import Random
from string import ascii_letters, digits

from console.demo.calls import Call
from console.demo.world import RUNNERS, new_session, with_call_id

# Of all calls.
_LEAK_RATE = 0.004
# Tenant, role, tool, an excerpt with `{}` for the random part of the value, and that part's length.
_LEAKS = (
    ("acme", "engineer", "shell", "export NPM_TOKEN=npm_{} && npm publish --dry-run", 36),
    ("globex", "analyst", "python", "connect('postgres://report:{}@warehouse:5432/sales')", 20),
    ("initech", "engineer", "shell", "STRIPE_API_KEY=sk_live_{} pytest -q tests/billing", 24),
)


def leaky_call(random: Random) -> Call | None:
    """Now and then, a call that shows a credential. None of these leaves the sandbox."""
    if random.random() >= _LEAK_RATE:
        return None
    tenant, role, tool, excerpt, length = random.choice(_LEAKS)
    context = with_call_id(random, new_session(random, tenant, role))
    # Seeded, so that each leak shows the same value every time.
    value = made_up(Random(excerpt), length)
    return Call(random.choice(RUNNERS), context, tool, excerpt.format(value))


def made_up(random: Random, length: int) -> str:
    return "".join(random.choices(ascii_letters + digits, k=length))
