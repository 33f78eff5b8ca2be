"""The sentences that pages, documents and notifications share."""

from zoneinfo import ZoneInfo

from evidence.reviews.format import Gate, Item, Outcome, Record
from evidence.reviews.periods import local
from evidence.reviews.values import amount, fully

RESULTS = {"met": "Target met", "missed": "Target missed", "not_measured": "Not measured"}


def aim_of(gate: Gate) -> str:
    unit, target = gate.target.unit, gate.target.value or 0
    # Unlike a measurement, a target is never rounded.
    written = f"{target * 100:g}%" if unit == "rate" else amount(unit, target)
    return f"{gate.metric_label}: {gate.bound.replace('_', ' ')} {written}"


def progress_of(outcome: Outcome) -> str:
    overlap = " The two periods overlap." if outcome.overlaps else ""
    was, now = fully(outcome.gate.baseline), fully(outcome.measured)
    return f"{aim_of(outcome.gate)}. It was {was}, and is now {now}.{overlap}"


def standing_of(item: Item, record: Record) -> str:
    state = f"Done, says {item.closed_by}" if item.closed_at else "Open"
    return state if item.review_id == record.id else f"{state}; from review {item.review_id}"


def facts_of(record: Record) -> list[tuple[str, str]]:
    zone = ZoneInfo(record.zone)
    now, before = ("After", "Before") if record.kind == "release" else ("Period", "Compared with")
    signed = f"{record.signed_by}, {local(record.signed_at, zone)}" if record.signed_at else ""
    return [
        (now, f"{local(record.start, zone)} to {local(record.end, zone)}"),
        (before, f"{local(record.previous_start, zone)} to {local(record.previous_end, zone)}"),
        ("Tenant", record.tenant or "All"),
        ("Fleet", record.fleet or "All"),
        ("Counted", local(record.figures.counted_at, zone)),
        ("Signed off", signed or "Not yet: this is a draft"),
    ]
