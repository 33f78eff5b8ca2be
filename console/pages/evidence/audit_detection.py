"""How the audit log tells of detectors, rules and automatic containment."""

DETECTION_SUBJECTS = {"detector": ("Detectors", "radar"), "rule": ("Rules", "sliders-horizontal")}
DETECTION_SENTENCES = {
    "containment.set": "let the signal {} set up to {per_hour} toggles an hour by itself",
    "detector.tuned": "changed the detector {}: {changes}",
    "rule.added": "added the rule {}",
    "rule.removed": "removed the rule {}",
}
