"""Open Policy Agent's decision logs, as uploaded or as printed on its console."""

from typing import Any

from ingest.sources.decoding import dig
from ingest.sources.fields import PLAIN_FIELDS, fitting, implied_type
from ingest.sources.interface import BadRecord, Record, Skipped, Source
from sandwatch.events import Decision, Event

_DENY_NAMES = ("deny", "denied", "violation", "violations")
_ALLOW_PLACES = ("allow", "allowed", "response.allowed", "decision")
_REASON_PLACES = ("reason", "reasons", "msg", "message", "response.status.message", *_DENY_NAMES)
_ENVOY = "attributes.request.http"
# Where policies commonly put a field in `input`, when not under its own name.
_OTHER_PLACES = {
    "tool": ("tool.name", "tool_name", "parsed_body.params.name"),
    "user": (
        *("user.id", "user.name", "user_id", "subject", "subject.id", "subject.user", "principal"),
        *("request.userInfo.username", "attributes.source.principal"),
    ),
    "role": ("user.role", "subject.role", "agent.role"),
    "tenant": ("tenant.id", "tenant_id", "user.tenant", "subject.tenant"),
    "session": ("session.id", "session_id"),
    "sandbox": ("sandbox.id", "sandbox_id"),
    "destination": ("host", f"{_ENVOY}.host"),
    "endpoint": (f"{_ENVOY}.path",),
    "excerpt": ("command",),
}
# OPA says these itself. In `input` they would let the one being judged write the verdict.
_FROM_INPUT = sorted(PLAIN_FIELDS - {"id", "time", "decision", "reason", "policy"})
_FROM_LABELS = ("type", "runner", "sandbox", "tenant", "project", "role")
_KEPT = ("path", "query", "input", "result", "error", "erased", "masked", "labels")


def knows(content: Any) -> bool:
    return isinstance(content, dict) and (
        ("decision_id" in content and "labels" in content)
        or ("decision_id" in content and "type" not in content)
        or content.get("msg") == "Decision Log"
    )


def read(given: Record) -> Event | Skipped:
    record, deny_rules = given.fields, given.context.hints.opa_deny_rules
    if "decision_id" not in record and record.get("msg", "Decision Log") != "Decision Log":
        return Skipped("OPA's own log, with no decision.")
    if record.keys().isdisjoint(("decision_id", "result", "input", "path", "query")):
        raise BadRecord("The record is not an OPA decision: it has no `decision_id`.")
    time = given.time(record.get("timestamp"))
    path = _rule_path(fitting("policy", record.get("path") or record.get("query")) or "")
    denies = path.rpartition("/")[2] in _DENY_NAMES or path in map(_rule_path, deny_rules)
    result = record.get("result")
    decision = None if record.get("error") else _decision(result, denies)
    fields = _identity(record)
    return Event(
        **{"type": implied_type(fields), **fields},
        time=time,
        id=fitting("id", record.get("decision_id")) or "",
        decision=decision,
        reason=_reason(result, decision),
        policy=_policy(record.get("bundles")) or path,
        attributes={key: record[key] for key in _KEPT if key in record},
    )


def _rule_path(name: str) -> str:
    return name.removeprefix("data.").replace(".", "/").strip("/")


def _decision(result: Any, denies: bool) -> Decision | None:
    if isinstance(result, str):
        result = {"true": True, "false": False}.get(result.lower(), result)
    if isinstance(result, bool):
        return "deny" if result == denies else "allow"
    if isinstance(result, dict):
        against = [_decision(result.get(name), True) for name in _DENY_NAMES]
        verdicts = against + [_decision(dig(result, place), False) for place in _ALLOW_PLACES]
        if any(verdicts):
            return "deny" if "deny" in verdicts else "allow"
    spelt: Decision | None = fitting("decision", result)
    if not spelt and denies and isinstance(result, str | list | dict):
        return "deny" if result else "allow"  # The objections that the rule gathered.
    return spelt


def _reason(result: Any, decision: Decision | None) -> str:
    if isinstance(result, dict):
        reasons = (_reason(dig(result, place), decision) for place in _REASON_PLACES)
        return next(filter(None, reasons), "")
    if isinstance(result, list):
        return _reason(result[0], decision) if result else ""
    is_verdict = not isinstance(result, str) or _decision(result, False)
    return "" if is_verdict or not decision else result


def _identity(record: dict[str, Any]) -> dict[str, Any]:
    fields, given = {}, record.get("input")
    for name in _FROM_INPUT:
        # Labels come from OPA's own configuration, which a caller cannot change.
        values = [dig(record, f"labels.{name}")] if name in _FROM_LABELS else []
        values += [dig(given, place) for place in (name, *_OTHER_PLACES.get(name, ()))]
        for value in values:
            if (value := fitting(name, value)) is not None:
                fields[name] = value.partition("?")[0] if name == "endpoint" else value
                break
    return fields


def _policy(bundles: Any) -> str:
    if not isinstance(bundles, dict):
        return ""
    revisions = {
        name: fitting("policy", dig(bundles[name], "revision")) for name in sorted(bundles)
    }
    return ",".join(f"{name}@{revision}" for name, revision in revisions.items() if revision)


SOURCE = Source(knows, read)
