"""The desired state as the Rego policy reads it, with all that can be worked out beforehand."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from ipaddress import ip_network
from typing import Any

from sandwatch.control.state import BLOCK_DESTINATION, Grant, Policy, Restriction, State
from sandwatch.policy.decision import DENY_REASONS, REFUSAL_MESSAGE
from sandwatch.policy.hosts import HostRule, parse_rule
from sandwatch.policy.toggles import THROTTLES

# A throttle needs a count of earlier calls, and OPA keeps none.
OPA_KINDS = tuple(kind for kind in DENY_REASONS if kind not in THROTTLES)
# Budgets hold only if the application passes its counts, so they are not claimed by default.
USUAL_PARTS = ("tools", "egress")
OPA_PARTS = (*USUAL_PARTS, "calls_per_session")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)

Document = dict[str, Any]


def state_document(state: State, runner: str) -> Document:
    toggles = [each for each in state.toggles if each.kind in OPA_KINDS and each.binds(runner)]
    toggles.sort(key=lambda toggle: OPA_KINDS.index(toggle.kind))
    return _present(
        revision=state.revision,
        mode=state.mode,
        refusal_message=REFUSAL_MESSAGE,
        toggles=[_toggle(toggle) for toggle in toggles],
        grants=[_grant(grant) for grant in state.grants if grant.user or grant.session],
        policy=state.policy and _policy(state.policy),
    )


def _toggle(toggle: Restriction) -> Document:
    hosts = []
    if toggle.kind == BLOCK_DESTINATION:
        host, port = parse_rule(toggle.target, None)
        hosts = [_rule(HostRule(name, port)) for name in (host, f"*.{host}")]
    return _present(
        **_fields(toggle, "id", "kind", "target", "roles", "tenant", "user", "session"),
        reason=DENY_REASONS[toggle.kind],
        hosts=hosts,
        started_before_ns=_nanoseconds(toggle.started_before),
        expires_ns=_nanoseconds(toggle.expires_at),
    )


def _grant(grant: Grant) -> Document:
    return _present(
        **_fields(grant, "id", "user", "session", "tenant", "tools"),
        hosts=_allowlist(grant.hosts),
        expires_ns=_nanoseconds(grant.expires_at),
    )


def _policy(policy: Policy) -> Document:
    bundle = policy.bundle
    tools = {
        name: _present(
            roles=tool.roles,
            calls_per_session=tool.calls_per_session,
            needs_confirmation=bundle.confirm_irreversible and "irreversible" in tool.tags,
        )
        for name, tool in bundle.tools.items()
    }
    return _present(
        label=policy.label,
        tools=tools,
        egress=_allowlist(bundle.egress),
        calls_per_session=bundle.calls_per_session,
    )


def _allowlist(hosts: Iterable[str]) -> list[Document]:
    rules = []
    for host in hosts:
        # A rule that cannot be read allows nothing.
        with suppress(ValueError):
            rules.append(_rule(parse_rule(host)))
    return rules


def _rule(rule: HostRule) -> Document:
    port = {"port": rule.port or 0}
    if rule.host.startswith("*."):
        return port | {"suffix": rule.host[1:]}
    try:
        return port | {"network": str(ip_network(rule.host))}
    except ValueError:
        return port | {"name": rule.host}


def _nanoseconds(time: datetime | None) -> int | None:
    return None if time is None else (time - _EPOCH) // timedelta(microseconds=1) * 1000


def _fields(item: object, *names: str) -> Mapping[str, Any]:
    return {name: getattr(item, name) for name in names}


def _present(**values: Any) -> Document:
    """Rego orders null below every number, whereas a comparison with nothing is never true."""
    return {name: value for name, value in values.items() if value is not None}
