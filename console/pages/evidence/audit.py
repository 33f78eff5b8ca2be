"""The audit log, in sentences."""

from dataclasses import dataclass

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse

from console.pages.access import page
from console.pages.evidence.audit_access import ACCESS_SENTENCES
from console.pages.evidence.audit_detection import DETECTION_SENTENCES, DETECTION_SUBJECTS
from console.pages.evidence.audit_policy import POLICY_SENTENCES, POLICY_SUBJECTS
from console.pages.evidence.audit_proofs import PROOF_SENTENCES, PROOF_SUBJECTS
from console.pages.evidence.audit_reviews import REVIEW_SENTENCES, REVIEW_SUBJECTS
from console.pages.paging import newest_first
from trust.actors import Actor
from trust.audit.models import AuditEntry
from trust.audit.queries import audit_entries, details_of

# By the part of an action before its dot: a label and an icon.
_SUBJECTS = {
    "alert": ("Alerts", "bell"),
    "silence": ("Silences", "bell-off"),
    "toggle": ("Toggles", "toggle-right"),
    "credential": ("Secrets", "shield-check"),
    "events": ("Events", "list"),
    "install": ("Backups", "archive"),
    "mapping": ("Mappings", "route"),
    "user": ("People", "users"),
    "token": ("Tokens", "key-round"),
    "channel": ("Channels", "send"),
    "runner": ("Runners", "server"),
    **POLICY_SUBJECTS,
    **REVIEW_SUBJECTS,
    **PROOF_SUBJECTS,
    **DETECTION_SUBJECTS,
}
# What follows the actor's name. `{}` is the target, and other fields are the entry's details.
_SENTENCES = {
    "alert.opened": "opened {}",
    "alert.escalated": "escalated {}",
    "alert.acknowledged": "acknowledged {}",
    "alert.recovered": "saw the signal of {} recover",
    "alert.relapsed": "saw the signal of {} fire again",
    "alert.resolved": "resolved {}",
    "alert.joined": "added a finding to {}: {text}",
    "alert.assigned": "assigned {} to {owner}",
    "alert.noted": "noted on {}: {text}",
    "alert.snoozed": "snoozed {} until {until}",
    "alert.silenced": "silenced {}: {text}",
    "alert.woke": "woke {}: {text}",
    "alert.merged": "merged another alert into {}: {text}",
    "alert.contained": "contained {} automatically: {text}",
    "alert.not_contained": "left {} for a person to contain: {text}",
    "alert.notified": "sent word of {}: {text}",
    "alert.step_done": "recorded a runbook step on {}: {text}",
    "silence.started": "silenced {}: {reason}",
    "silence.ended": "ended the silence of {}",
    "channel.added": "added the channel {}, which calls {host}",
    "channel.redirected": "gave the channel {} new settings, which call {host}",
    "channel.rerouted": "changed what the channel {} is told of",
    "channel.tested": "tested the channel {}",
    "channel.removed": "removed the channel {}",
    "credential.looked_up": "looked up a value with the fingerprint {}",
    "credential.named": "named the credential {} “{name}”",
    "credential.not_revoked": "heard from a hook that the credential {} was not revoked",
    "credential.reopened": "reopened the credential {}",
    "credential.revoked": "heard from a hook that the credential {} was revoked",
    "credential.state_set": "changed the credential {} from {before} to {after}",
    "credential.unnamed": "took away the name of the credential {}",
    "demo.acted_as": "went on as {}, which only the demo allows",
    "demo.incident_called_off": "called off the simulated incident “{}”",
    "demo.incident_started": "started the simulated incident “{}”",
    "events.downloaded": "downloaded events as {}",
    "events.imported": "imported {accepted} events as {}",
    "events.rescan_started": "began to rescan {}",
    "events.rescan_stopped": "stopped rescanning {} after {scanned}, having changed {changed}",
    "events.rescanned": "rescanned {scanned} {} and changed {changed}",
    "install.backed_up": "wrote a backup of {}",
    "install.moved": "moved {} here from embedded databases",
    "install.restored": "restored {} from the backup of {taken_at}",
    "runner.enrolled": "enrolled in fleet {fleet}",
    "runner.opa_held": "held {}: {reason}",
    "runner.opa_released": "released {}: {reason}",
    "runner.retired": "retired the runner {} of fleet {fleet}",
    "state.adopted": "presented a state of fleet {} that the console had no record of",
    "toggle.adopted": "brought back the toggle {}",
    "toggle.lifted": "lifted the toggle {}",
    "toggle.set": "set the toggle {}",
    **ACCESS_SENTENCES,
    **POLICY_SENTENCES,
    **REVIEW_SENTENCES,
    "mapping.removed": "removed the field mapping {}",
    "mapping.saved": "saved the field mapping {}",
    **PROOF_SENTENCES,
    **DETECTION_SENTENCES,
}
_HAVE_PAGES = ("alert", "pack", "toggle", "deploy", "grant", "review")


@dataclass(frozen=True)
class Line:
    entry: AuditEntry
    icon: str
    before: str
    # Empty if the sentence does not name it.
    target: str
    after: str
    url: str
    details: list[tuple[str, str]]


@page()
def audit(request: HttpRequest, actor: Actor) -> HttpResponse:
    filters = {name: request.GET.get(name, "").strip() for name in ("actor", "action")}
    found = newest_first(request, audit_entries(actor, **filters))
    context = {
        "lines": [line_of(entry) for entry in found.rows],
        "next_cursor": found.next_cursor,
        "subjects": {subject: label for subject, (label, _) in _SUBJECTS.items()},
        "filters": filters,
        "refresh_seconds": 5,
    }
    return render(request, "pages/evidence/audit.html", context)


def line_of(entry: AuditEntry) -> Line:
    subject, _, verb = entry.action.partition(".")
    details = {
        name: (", ".join(map(str, value)) or "none") if isinstance(value, list) else str(value)
        for name, value in details_of(entry).items()
        if value not in (None, "")
    }
    before, named, after = _SENTENCES.get(entry.action, "").partition("{}")
    try:
        before, after = before.format_map(details), after.format_map(details)
    except KeyError:
        before = ""
    if not before:
        before, named, after = f"{verb} {subject} ".replace("_", " ").lstrip(), "{}", ""
    has_page = subject in _HAVE_PAGES and details.get("id", "").isdecimal()
    return Line(
        entry,
        icon=_SUBJECTS.get(subject, ("", "scroll-text"))[1],
        before=before,
        target=entry.target if named else "",
        after=after,
        url=reverse(subject, args=[details["id"]]) if has_page else "",
        details=list(details.items()),
    )
