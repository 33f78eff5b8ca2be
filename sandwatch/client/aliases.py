"""A toggle names what the console saw, and the console sees only redacted, shortened ids."""

from collections.abc import Sequence

from sandwatch.control.state import Restriction
from sandwatch.events import Event
from sandwatch.policy.calls import Call
from sandwatch.redaction import Redactor
from sandwatch.redaction.markers import MARKER

# A call's field, and the toggle's field that names it.
_FIELDS = {"tool": "target", "tenant": "tenant", "user": "user", "session": "session"}


def aliases_of(
    call: Call, toggles: Sequence[Restriction], redactor: Redactor
) -> dict[str, set[str]]:
    """By field, the values in these toggles that stand for this call's."""
    if not toggles:
        return {}
    events = [_recorded(call, redactor)]
    if events[0].redactions:
        # Before its first enrolment a runner has no key, and its markers no fingerprint.
        events.append(_recorded(call, Redactor(None)))
    return {
        field: {
            known
            for known in {getattr(toggle, named_by) for toggle in toggles} - {""}
            if any(_becomes(getattr(event, field), known, redactor) for event in events)
        }
        for field, named_by in _FIELDS.items()
    }


def _recorded(call: Call, redactor: Redactor) -> Event:
    event = Event(time=call.time, type="other", **{name: getattr(call, name) for name in _FIELDS})
    redactor.redact_event(event, by="runner")
    return event


def _becomes(sent: str, known: str, redactor: Redactor) -> bool:
    """The console may redact more than we do, as with personal data. Fingerprints show what."""
    if "[redacted:" not in known:
        return known in (sent, sent.replace("\0", "\ufffd"))
    rest, wanted = sent.encode(), known.encode()
    position = 0
    for marker in MARKER.finditer(wanted):
        if not rest.startswith(plain := wanted[position : marker.start()]):
            return False
        rest, position = rest[len(plain) :], marker.end()
        if rest.startswith(marker[0]):
            rest = rest[len(marker[0]) :]
            continue
        follows = wanted[position : position + 1]
        fingerprint = (marker[2] or b":").decode()[1:]
        for end in range(len(rest), 0, -1):
            fits = follows in (rest[end : end + 1], b"[")
            if fits and redactor.fingerprint(rest[:end].decode(errors="replace")) == fingerprint:
                rest = rest[end:]
                break
        else:
            return False
    return rest == wanted[position:]
