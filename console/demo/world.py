"""The simulated company's tenants, roles and tools, and what an ordinary call looks like."""

from dataclasses import dataclass, field
from datetime import datetime
from math import cos, pi
from random import Random
from typing import Any

RUNNERS = [f"{region}-{n:02}" for region in ("eu-west", "us-east", "us-west") for n in (1, 2, 3, 4)]
# A second, quiet fleet, which has no bundle yet.
STAGING = "staging"
STAGING_RUNNERS = ["staging-01", "staging-02"]
STAGING_SHARE = 0.05
NOTEBOOK = "/v1/notebook"
TENANTS = {"acme": 5, "globex": 3, "initech": 2, "umbrella": 1}
PEAK_CALLS_PER_SECOND = 0.8

# By role: its share of the traffic, its endpoint, and its tools with their weights.
ROLES = {
    "analyst": (4, "/v1/research", {"search": 5, "sql_query": 4, "python": 3, "http_fetch": 2}),
    "engineer": (3, "/v1/code", {"shell": 4, "read_file": 6, "python": 2, "http_fetch": 1}),
    "support": (3, "/v1/helpdesk", {"search": 6, "crm_lookup": 4, "send_email": 1}),
}
_EXCERPTS = {
    "search": ["refund policy for annual plans", "Q3 churn by region", "SSO set-up guide"],
    "sql_query": [
        "SELECT region, sum(total) FROM orders GROUP BY region",
        "SELECT count(*) FROM signups WHERE week = 41",
    ],
    "python": ["df.groupby('cohort').retention.mean()", "plot_revenue(load('q3.parquet'))"],
    "shell": ["pytest -q tests/billing", "git diff --stat main", "npm run lint", "make build"],
    "read_file": ["src/billing/invoice.py", "README.md", "config/routes.yaml"],
    "http_fetch": ["GET /simple/pandas/", "GET /v2/rates?base=EUR", "GET /guides/webhooks"],
    "crm_lookup": ["account 48213", "open tickets for order 7731"],
    "send_email": ["Re: your refund request", "Your ticket has been updated"],
}
DESTINATIONS = {"packages.example.org:443": 5, "api.example.com:443": 3, "docs.example.net:443": 2}
# How often an agent tries what its role lacks, or sends an email that nobody has confirmed.
_STRAY_RATE = 0.02
_UNCONFIRMED_RATE = 0.15
_STRAY_DESTINATIONS = {"ads.example.net:443": 2, "maps.example.net:443": 1}


@dataclass(frozen=True)
class Call:
    runner: str
    tool: str
    # Who calls, shared by the call and by what follows from it.
    context: dict[str, str]
    excerpt: str
    confirmed: bool = False
    # Further events, by type, if the call is allowed.
    effects: dict[str, dict[str, Any]] = field(default_factory=dict)


def calls_per_second(time: datetime) -> float:
    """Busiest in the European afternoon, and a third of that at night."""
    hour = time.hour + time.minute / 60
    return PEAK_CALLS_PER_SECOND * (2 + cos((hour - 14) * pi / 12)) / 3


def ordinary_call(random: Random, time: datetime, runners: list[str] = RUNNERS) -> Call:
    role = pick(random, {name: role[0] for name, role in ROLES.items()})
    tool = pick(random, ROLES[role][2])
    if random.random() < _STRAY_RATE:
        # Prying with the shell is left to the incident.
        tool = random.choice(sorted(_EXCERPTS.keys() - ROLES[role][2].keys() - {"shell"}))
    return Call(
        runner=random.choice(runners),
        tool=tool,
        context=caller(random, time, pick(random, TENANTS), role),
        excerpt=random.choice(_EXCERPTS[tool]),
        confirmed=tool == "send_email" and random.random() > _UNCONFIRMED_RATE,
        effects={"egress": _fetch(random)} if tool == "http_fetch" else {},
    )


def caller(random: Random, time: datetime, tenant: str, role: str) -> dict[str, str]:
    """Each user begins a new session every twenty minutes."""
    user = f"u-{Random(f'{tenant}/{role}/{random.randrange(4)}').randrange(1000, 10_000)}"
    session = f"{Random(f'{user}/{int(time.timestamp()) // 1200}').getrandbits(24):06x}"
    return {
        "tenant": tenant,
        "role": role,
        "endpoint": ROLES[role][1],
        "user": user,
        "session": f"s-{session}",
        "sandbox": f"sb-{session}",
        "call": f"c-{random.getrandbits(32):08x}",
    }


def pick(random: Random, weights: dict[str, int]) -> str:
    return random.choices(list(weights), list(weights.values()))[0]


def _fetch(random: Random) -> dict[str, Any]:
    if random.random() < _STRAY_RATE:
        return {"destination": pick(random, _STRAY_DESTINATIONS)}
    return {
        "destination": pick(random, DESTINATIONS),
        "bytes_out": int(random.lognormvariate(6.5, 0.6)),
        "bytes_in": int(random.lognormvariate(10, 1.2)),
    }
