"""A first bundle, drafted from the calls that a fleet has been seen to make."""

from collections import defaultdict
from dataclasses import dataclass

import msgspec

from fleet.deploys.traffic import Traffic
from fleet.states.queries import get_fleet
from sandwatch.policy.bundle import ANY, Bundle, Name, Slug, Tool
from sandwatch.policy.calls import Call
from sandwatch.policy.reading import write_bundle
from trust.actors import Actor, Right

# Of tools, and of hosts. Sandboxes choose these names, and a draft must stay readable.
MAX_ENTRIES = 200


@dataclass(frozen=True)
class Draft:
    # YAML for the editor. Nothing is saved.
    source: str
    calls: int
    # Calls that it would deny: their names cannot stand in a bundle, or are too rare to fit.
    left_out: int


def draft_bundle(actor: Actor, fleet: str) -> Draft:
    """Allow each role the tools, and everyone the hosts, used undenied in the last seven days."""
    actor.require(Right.VIEW, tenant="")
    get_fleet(actor, fleet)
    traffic = Traffic.recent(actor.scope, fleet).only(decision=["allow", ""])
    shapes = traffic.outlines()
    roles: dict[str, set[str]] = defaultdict(set)
    hosts: set[str] = set()
    left_out = 0
    for shape, count in shapes.most_common():
        call = shape.call(traffic.end)
        if not (call and _fits(call, roles, hosts)):
            left_out += count
            continue
        if call.type == "tool_call":
            # A caller that names no role can be admitted only along with every role.
            roles[call.tool].add(call.role or ANY)
        if call.address:
            hosts.add(str(call.address))
    bundle = Bundle(
        name=fleet if _is(Slug, fleet) else "default",
        owner=actor.label,
        tools={tool: Tool(roles=dict.fromkeys(sorted(roles[tool]), (ANY,))) for tool in roles},
        egress=tuple(sorted(hosts)),
    )
    advice = (
        f"# Drafted from {shapes.total():,} calls in fleet {fleet}. Seen is not the same as safe:\n"
        "# take out what should not be allowed, and tag the tools.\n"
    )
    return Draft(advice + write_bundle(bundle), shapes.total(), left_out)


def _fits(call: Call, roles: dict[str, set[str]], hosts: set[str]) -> bool:
    if call.type == "tool_call":
        # A sandbox that calls its role * must not open the tool to all.
        named = _is(Name, call.tool) and call.role != ANY and _is(Name, call.role or ANY)
        if not named or (call.tool not in roles and len(roles) >= MAX_ENTRIES):
            return False
    if not call.reaches_out:
        return True
    return call.address is not None and (str(call.address) in hosts or len(hosts) < MAX_ENTRIES)


def _is(kind: object, value: str) -> bool:
    try:
        msgspec.convert(value, kind)
    except msgspec.ValidationError:
        return False
    return True
