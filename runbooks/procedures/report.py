"""The first draft of a post-incident report, in Markdown."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime

from django.conf import settings

from runbooks.alerts.affected import affected_by
from runbooks.alerts.models import Alert
from runbooks.alerts.queries import get_alert
from runbooks.alerts.responses import Responses, responses_to
from runbooks.alerts.timeline import timeline_of
from trust.actors import Actor
from trust.errors import Conflict, Unavailable
from trust.formats import as_markdown, duration

_MOST_NAMED = 5
_QUESTIONS = {
    "Root cause": "Why could this happen, beyond the change or the caller that set it off?",
    "What went well, and what did not": "Was it found soon enough? Did the runbook fit?",
    "Follow-up": "What will change, who owns it, and by when?",
}


def draft_report(actor: Actor, alert_id: int) -> str:
    alert = get_alert(actor, alert_id)
    if not alert.resolved_at:
        raise Conflict(f"Alert {alert_id} is not resolved yet, so it has no report.")
    responses = responses_to(actor, alert)
    sections = {
        "Summary": _summary(responses),
        "Findings": _findings(responses),
        "Who was affected": _affected(actor, responses),
        "Suspect change": _cause(responses),
        "Containment": _containment(responses),
        "Runbook steps": _steps(alert),
        "Timeline": _timeline(responses),
    }
    parts = [f"# Alert {alert.pk}: {as_markdown(alert.title)}"]
    parts.append(f"A draft, from <{settings.PUBLIC_URL}{alert.path}>. Times are in UTC.")
    for heading, lines in sections.items():
        parts += [f"## {heading}", "\n".join(lines) or "None recorded."]
    for heading, question in _QUESTIONS.items():
        parts += [f"## {heading}", f"*To write: {question}*"]
    return "\n\n".join(parts) + "\n"


def _summary(responses: Responses) -> Iterator[str]:
    alert = responses.alert
    yield f"- Verdict: {alert.get_resolution_display()}"
    yield f"- Signal: {alert.signal_label} ({alert.severity})"
    yield f"- Fleet: {as_markdown(alert.fleet) or 'all'}"
    yield f"- Owner: {as_markdown(alert.owner) or 'nobody'}"
    yield f"- First seen: {_time(alert.first_seen_at)}"
    answers = [toggle.created_at for toggle, _ in responses.toggles]
    answers += [responses.rollback[0].requested_at] if responses.rollback else []
    for label, time, otherwise in (
        ("Last seen", min(alert.last_seen_at, alert.resolved_at or alert.last_seen_at), ""),
        ("Opened", alert.opened_at, ""),
        ("Acknowledged", alert.acknowledged_at, "never"),
        ("First toggle or rollback", min(answers, default=None), "none"),
        ("Recovered", alert.recovered_at, "not measured"),
        ("Resolved", alert.resolved_at, ""),
    ):
        when = time and f"{_time(time)}, {duration(time - alert.first_seen_at)} in"
        yield f"- {label}: {when or otherwise}"


def _findings(responses: Responses) -> Iterator[str]:
    for finding in responses.findings:
        late = " (arrived late)" if finding.late else ""
        yield f"- {finding.signal_label}: {as_markdown(finding.title)}{late}"
        yield from (f"  - Also: {as_markdown(sentence)}" for sentence in finding.support)


def _affected(actor: Actor, responses: Responses) -> Iterator[str]:
    affected = None
    with suppress(Unavailable):
        affected = affected_by(actor, responses.findings[0])
    if not (affected and affected.events):
        yield "Not measured: no events behind the alert could be read."
        return
    which = "newest " if affected.is_sample else ""
    yield f"From the {which}{affected.events:,} stored events behind the first finding."
    for name, counts in affected.counts.items():
        named = ", ".join(f"{as_markdown(value)} ({n:,})" for value, n in counts[:_MOST_NAMED])
        more = f" and {len(counts) - _MOST_NAMED:,} more" if len(counts) > _MOST_NAMED else ""
        yield f"- {name.capitalize()}s: {named or 'not given'}{more}"


def _cause(responses: Responses) -> Iterator[str]:
    if cause := responses.cause:
        yield f"{as_markdown(cause['sentence'])}."
        for deploy in (each for each in responses.deploys if each.pk == cause["deploy_id"]):
            author, reason = as_markdown(deploy.requested_by), as_markdown(deploy.reason)
            yield f"\nDeploy {deploy.pk}, by {author}: {reason}"
            yield from (f"- Change: {as_markdown(change['text'])}" for change in deploy.changes)


def _containment(responses: Responses) -> Iterator[str]:
    for toggle, _ in reversed(responses.toggles):
        end = f"ended {_time(toggle.lifted_at)}" if toggle.lifted_at else "**still in force**"
        end = "expired" if not (toggle.lifted_at or toggle.in_force) else end
        yield f"- {as_markdown(toggle)}: set by {as_markdown(toggle.created_by)}; {end}"
    if responses.rollback:
        deploy = responses.rollback[0]
        yield f"- Rolled back by {as_markdown(deploy.requested_by)} to {as_markdown(deploy)}"


def _steps(alert: Alert) -> Iterator[str]:
    for step in alert.steps.all():
        note = f": {as_markdown(step.note)}" if step.note else ""
        yield f"- {as_markdown(step)}, by {as_markdown(step.actor)} at {_time(step.time)}{note}"


def _timeline(responses: Responses) -> Iterator[str]:
    yield "| Time | Who | What | Detail |\n|---|---|---|---|"
    for each in timeline_of(responses):
        what = each.kind.replace("_", " ")
        actor, text = as_markdown(each.actor), as_markdown(each.text)
        yield f"| {_time(each.time)} | {actor} | {what} | {text} |"


def _time(time: datetime) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
