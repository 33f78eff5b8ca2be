"""How each state looks. It has a word and a shape as well as a colour."""

from typing import Literal, NamedTuple

Tone = Literal["neutral", "accent", "good", "warning", "danger"]


class Look(NamedTuple):
    label: str
    tone: Tone
    icon: str


LOOKS = {
    # Alerts and their timelines
    "page": Look("Page", "danger", "siren"),
    "ticket": Look("Ticket", "warning", "ticket"),
    "open": Look("Open", "neutral", "circle-dot"),
    "opened": Look("Opened", "danger", "siren"),
    "escalated": Look("Escalated", "danger", "siren"),
    "acknowledged": Look("Acknowledged", "neutral", "eye"),
    "joined": Look("Finding added", "warning", "plus"),
    "assigned": Look("Assigned", "neutral", "user-plus"),
    "noted": Look("Note", "neutral", "message-square"),
    "snoozed": Look("Snoozed", "neutral", "alarm-clock"),
    "silenced": Look("Silenced", "neutral", "bell-off"),
    "woke": Look("Woke", "warning", "bell"),
    "merged": Look("Merged", "neutral", "git-merge"),
    "contained": Look("Contained automatically", "accent", "zap"),
    "not_contained": Look("Not contained automatically", "warning", "triangle-alert"),
    "notified": Look("Notified", "neutral", "send"),
    "step_done": Look("Runbook step", "neutral", "square-check"),
    "not_helped": Look("It did not help", "danger", "triangle-alert"),
    "stopped": Look("Stopped", "good", "circle-check"),
    "too_early": Look("Too early to say", "neutral", "hourglass"),
    "unconfirmed": Look("Not confirmed", "warning", "circle-dashed"),
    "not_measured": Look("Not measured", "warning", "wifi-off"),
    "late": Look("Late", "warning", "clock"),
    "recovered": Look("Recovered", "good", "activity"),
    "relapsed": Look("Relapsed", "danger", "activity"),
    "resolved": Look("Resolved", "good", "circle-check"),
    # Decisions
    "allow": Look("Allowed", "neutral", "check"),
    "deny": Look("Denied", "danger", "ban"),
    # Toggles, and what runners say of them
    "set": Look("In force", "accent", "toggle-right"),
    "lifted": Look("Lifted", "neutral", "toggle-left"),
    "pending": Look("Pending", "warning", "circle-dashed"),
    "confirmed": Look("Confirmed", "good", "circle-check"),
    "failed": Look("Failed", "danger", "circle-x"),
    "partial": Look("Partial", "danger", "triangle-alert"),
    "unsupported": Look("Cannot enforce this", "danger", "circle-x"),
    "not-enforcing": Look("Not enforcing", "danger", "triangle-alert"),
    "expired": Look("Expired", "neutral", "clock"),
    "rotated": Look("Rotated", "good", "circle-check"),
    # Boundary probes
    "pass": Look("Pass", "neutral", "check"),
    "fail": Look("Fail", "danger", "circle-x"),
    "inconclusive": Look("Inconclusive", "warning", "circle-dashed"),
    # Policy
    "observe": Look("Observing", "warning", "eye"),
    "enforce": Look("Enforcing", "neutral", "shield-check"),
    "widening": Look("Widens", "warning", "plus"),
    "narrowing": Look("Narrows", "neutral", "minus"),
    "waiting": Look("Waiting", "accent", "hourglass"),
    "applied": Look("Deployed", "neutral", "rocket"),
    "rolled_back": Look("Rolled back", "neutral", "undo-2"),
    "rejected": Look("Rejected", "neutral", "circle-x"),
    "withdrawn": Look("Withdrawn", "neutral", "circle-minus"),
    "void": Look("Void", "neutral", "ban"),
    "flagged": Look("Flagged", "danger", "flag"),
    # Break-glass, and exceptions
    "granted": Look("In force", "danger", "hammer"),
    "emergency": Look("Emergency", "danger", "siren"),
    "declined": Look("Declined", "neutral", "circle-x"),
    "lapsed": Look("Lapsed", "neutral", "clock"),
    "unreviewed": Look("To review", "warning", "eye"),
    "ratified": Look("Ratified", "good", "circle-check"),
    "objected": Look("Objected", "danger", "flag"),
    "reverted": Look("Reverted", "neutral", "undo-2"),
    "complete": Look("Complete", "good", "circle-check"),
    "incomplete": Look("Incomplete", "danger", "triangle-alert"),
    "unknown": Look("Not known", "warning", "circle-dashed"),
    # Reviews and controls
    "counting": Look("Counting", "neutral", "hourglass"),
    "draft": Look("Draft", "accent", "pencil"),
    "signed": Look("Signed", "good", "lock"),
    "met": Look("Target met", "good", "circle-check"),
    "missed": Look("Target missed", "danger", "circle-x"),
    "overdue": Look("Overdue", "warning", "clock"),
    "enforced": Look("Enforced", "good", "shield-check"),
    "unproven": Look("No recent evidence", "warning", "circle-dashed"),
    "unowned": Look("No owner", "warning", "circle-user"),
    # Packs and holds
    "queued": Look("Queued", "neutral", "hourglass"),
    "running": Look("Running", "accent", "circle-dashed"),
    "ready": Look("Ready", "good", "circle-check"),
    "written": Look("Written", "neutral", "check"),
    "agrees": Look("Agrees", "neutral", "check"),
    "differs": Look("Differs", "danger", "triangle-alert"),
    "held": Look("In force", "accent", "lock"),
    "released": Look("Released", "neutral", "circle-minus"),
    # Runners
    "live": Look("Live", "good", "activity"),
    "departed": Look("Departed", "neutral", "circle-minus"),
    "silent": Look("Silent", "warning", "wifi-off"),
    "events-only": Look("Events only", "neutral", "list"),
    # Detectors
    "watching": Look("Watching", "good", "radar"),
    "learning": Look("Learning", "accent", "hourglass"),
    "blind": Look("Blind", "neutral", "eye-off"),
    "off": Look("Off", "warning", "circle-minus"),
    "failing": Look("Failing", "danger", "circle-x"),
    "automatic": Look("Automatic", "accent", "zap"),
    # Destinations
    "new": Look("New", "accent", "zap"),
    "metadata-address": Look("Cloud metadata", "danger", "triangle-alert"),
    "internal-address": Look("Internal", "warning", "lock"),
    "bare-address": Look("Bare address", "warning", "circle-help"),
    "blocked": Look("Block set", "accent", "toggle-right"),
    "partly-blocked": Look("Set for some", "accent", "toggle-right"),
    # Channels and their messages
    "working": Look("Working", "good", "circle-check"),
    "untried": Look("Untried", "neutral", "circle-dashed"),
    "gone": Look("Gone", "danger", "ban"),
    "delivered": Look("Delivered", "neutral", "check"),
    "abandoned": Look("Given up", "danger", "circle-x"),
    # People and tokens
    "active": Look("Active", "neutral", "check"),
    "disabled": Look("Disabled", "warning", "circle-minus"),
    "invited": Look("Invited", "neutral", "hourglass"),
    "expiring": Look("Expiring", "warning", "clock"),
    "revoked": Look("Revoked", "warning", "circle-minus"),
}


def look_of(state: str) -> Look:
    return LOOKS.get(state) or Look(state.replace("_", " ").capitalize(), "neutral", "circle-dot")
