"""The audit log's sentences for reviews and controls, in the form that `audit.py` describes."""

REVIEW_SUBJECTS = {
    "review": ("Reviews", "calendar-check"),
    "control": ("Controls", "clipboard-list"),
}
REVIEW_SENTENCES = {
    "control.described": "changed the {changed} of the control {}",
    "review.gate_picked": "picked a gate to tighten in {}: {change}",
    "review.item_added": "gave {owner} an action item in {}: {text}",
    "review.item_closed": "closed an action item of {}: {text}",
    "review.noted": "added a note to {}",
    "review.opened": "opened {}",
    "review.recounted": "asked for a recount of {}",
    "review.scheduled": "scheduled reviews for {}",
    "review.shared": "shared {}",
    "review.signed": "signed off {}",
}
