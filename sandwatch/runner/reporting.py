"""Makes a result and events of what a sandbox did."""

import logging
import re
from collections.abc import Collection

from sandwatch.policy.decision import REFUSAL_MESSAGE
from sandwatch.redaction import Redactor
from sandwatch.runner.artifacts import Artifacts, Rejected
from sandwatch.runner.messages import Result
from sandwatch.runner.running import Running
from sandwatch.runner.sandbox.interface import LIMITS, SYSCALL_BLOCKED, Outcome

# A secret that was cut short may no longer look like one.
_LAST_WORD = re.compile(r"(?<![\w+/=.~-])[\w+/=.~-]{8,512}\Z", re.ASCII)

logger = logging.getLogger("sandwatch.runner")


def report(
    call: Running, outcome: Outcome, artifacts: Artifacts, tags: Collection[str], seconds: float
) -> Result:
    fields, emit, reason = call.fields, call.authority.emit, outcome.stopped
    stdout, stderr = (_text(each, cut=bool(reason)) for each in (outcome.stdout, outcome.stderr))
    kept, rejected = [], {}
    for name, content in outcome.files.items():
        try:
            if isinstance(content, str):
                raise Rejected(content)
            marks = [*tags, *(["partial"] if reason else [])]
            owner = {"tenant": fields["tenant"], "session": fields["session"]}
            kept.append(artifacts.add(name, content, tags=marks, **owner))
        except Rejected as why:
            rejected[_redacted(name)] = str(why)
            emit("other", **fields, reason=f"artifact_{why}", resource=name)
    for name in outcome.blocked_syscalls:
        emit("syscall", **fields, decision="deny", reason=SYSCALL_BLOCKED, resource=name)
    if reason in LIMITS:
        emit("resource_limit", **fields, reason=reason)
    if reason:
        logger.info("Call %s was stopped: %s", fields["call"], reason)
    emit(
        "tool_result",
        **fields,
        reason=reason,
        # As it was printed, so that the client can fingerprint what it takes out.
        excerpt="\n".join(filter(None, (stdout, stderr))),
        exit_code=outcome.exit_code,
        duration_ms=round(seconds * 1000),
        artifacts=[{"name": a.name, "sha256": a.sha256, "tags": a.tags} for a in kept] or None,
    )
    return Result(
        call=fields["call"],
        status="stopped" if reason else "completed",
        reason=reason,
        message=_message(reason),
        exit_code=outcome.exit_code,
        stdout=_redacted(stdout),
        stderr=_redacted(stderr),
        blocked_syscalls=outcome.blocked_syscalls,
        artifacts=kept,
        rejected_files=rejected,
    )


def _text(output: bytearray, *, cut: bool) -> str:
    text = output.decode(errors="replace")
    last = _LAST_WORD.search(text, max(len(text) - 513, 0)) if cut else None
    return text[: last.start()] if last else text


def _redacted(text: str) -> str:
    return text and Redactor(None).redact_text(text)[0]


def _message(reason: str) -> str:
    """A model can do better once it knows of a limit. Of a toggle or a rule it learns nothing."""
    if reason in LIMITS:
        return f"The call was stopped at its {reason.replace('_', ' ')}."
    return reason and REFUSAL_MESSAGE
