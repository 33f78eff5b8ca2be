"""The pages that an auditor reads first. The tables hold what does not fit."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from evidence.packs.frameworks import NO_CLAIM, topics
from evidence.packs.gaps import Gap
from evidence.packs.selection import Selection
from evidence.packs.tables.roles import Holding
from evidence.pdf.document import Document
from sandwatch.evidence.chain import CheckpointBody
from sandwatch.plurals import counted
from trust import keys

MAX_ROWS = 30
# Of each kind, so that many silent runners do not crowd out the rest.
MAX_GAPS = 6


def summary_pdf(
    chosen: Selection,
    *,
    checkpoint: CheckpointBody,
    rows: Mapping[str, int],
    gaps: Sequence[Gap],
    gap_counts: Mapping[str, int],
    roles: Sequence[Holding],
) -> bytes:
    """`rows` are by table, and `gaps` the first few of each kind."""
    pack = chosen.pack
    page = Document("Evidence pack", subtitle=pack.title, footer=f"Evidence pack: {pack.title}")
    page.paragraph(_opening(chosen, rows, gap_counts))
    page.facts(
        [
            ("Period", f"{_time(pack.start)} to {_time(pack.end)}. All times are UTC."),
            ("Covers", f"Tenant {pack.tenant}" if pack.tenant else "The whole install"),
            ("Made", f"{_time(checkpoint.time)} for {pack.requested_by}"),
            ("Audit log", f"{checkpoint.size:,} entries, of which {rows['audit']:,} are shown"),
            ("Root key", keys.root_hash()),
            ("To check it", "sandwatch verify PACK.zip --key root-key.pem, or see README.md"),
        ]
    )
    page.heading("What this pack does not show")
    lines = [(_label(gap.kind), gap.subject, _gap_text(gap)) for gap in gaps]
    page.table(("Gap", "Of", "Detail"), lines, empty="No gap is known.")
    _more(page, len(gaps), sum(gap_counts.values()), "gaps")
    _changes(page, chosen)
    _alerts(page, chosen, rows["alerts"])
    page.heading("Who held which role")
    page.table(
        ("Person", "Roles", "Tenants", "Since", "Until"),
        [
            (
                r.person,
                ", ".join(r.roles),
                ", ".join(r.tenants or ["All"]),
                *_times(r.since, r.until),
            )
            for r in roles[:MAX_ROWS]
        ],
    )
    _more(page, MAX_ROWS, len(roles), "roles")
    page.heading("Index of controls")
    page.paragraph(NO_CLAIM, muted=True)
    page.table(
        ("Topic", "SOC 2", "ISO 27001:2022", "NIST 800-53", "Tables (rows)"),
        [
            (topic, *controls, "\n".join(f"{name} ({rows[name]:,})" for name in names))
            for topic, names, controls in topics(rows)
        ],
    )
    return page.render()


def _opening(chosen: Selection, rows: Mapping[str, int], gaps: Mapping[str, int]) -> str:
    kinds = Counter(change.reference.partition("-")[0] for change in chosen.changes)
    counts = {name: kinds[name] for name in ("deploy", "toggle", "grant")}
    counts |= {name[:-1]: rows[name] for name in ("alerts", "reviews", "events") if name in rows}
    *most, last = (counted(count, name) for name, count in counts.items())
    sentences = [f"It holds {', '.join(most)} and {last}."]
    if chosen.changes:
        agreed = sum(change.reconciled == "yes" for change in chosen.changes)
        sentences.append(f"Changes that agree with the audit log: {agreed} of {kinds.total()}.")
        waiting = sum(change.exception_outcome == "open" for change in chosen.changes)
        sentences.append(f"Changes that still await a second person's review: {waiting}.")
    if "integrity" in gaps:
        sentences.append("Records have been tampered with or damaged: see the first gaps below.")
    return " ".join(sentences)


def _changes(page: Document, chosen: Selection) -> None:
    page.heading("Changes and grants")
    page.table(
        ("No.", "What", "Asked", "Approver", "Exception", "In the log"),
        [
            (
                each.number,
                f"{each.reference}, {_label(each.status).lower()}: {each.description[:200]}",
                f"{each.requested_by}\n{_time(each.requested_at)}",
                each.approver or "None",
                each.exception_outcome.capitalize() or "None",
                {"yes": "Agrees", "no": "DIFFERS", "expired": "Expired"}[each.reconciled],
            )
            for each in chosen.changes[:MAX_ROWS]
        ],
        numeric=[0],
    )
    _more(page, MAX_ROWS, len(chosen.changes), "changes")


def _alerts(page: Document, chosen: Selection, count: int) -> None:
    page.heading("Alerts")
    page.table(
        ("No.", "Severity", "What", "Opened", "Outcome"),
        [
            (
                alert.pk,
                alert.severity.capitalize(),
                alert.title[:300],
                _time(alert.opened_at),
                _label(alert.resolution or alert.status),
            )
            for alert in chosen.alerts.order_by("severity", "id")[:MAX_ROWS]
        ],
        numeric=[0],
    )
    _more(page, MAX_ROWS, count, "alerts")
    if chosen.pack.kind == chosen.pack.Kind.INCIDENT:
        timeline = chosen.alerts.get(merged_into=None).timeline.all()
        page.heading("Timeline")
        page.table(
            ("Time", "Who", "What"),
            [
                (_time(each.time), each.actor, f"{_label(each.kind)}. {each.text[:400]}")
                for each in timeline[:MAX_ROWS]
            ],
        )
        _more(page, MAX_ROWS, timeline.count(), "alert_timeline")


def _more(page: Document, shown: int, count: int, table: str) -> None:
    if count > shown:
        page.paragraph(f"{count - shown:,} more are in tables/{table}.csv.", muted=True)


def _gap_text(gap: Gap) -> str:
    when = f" {_time(gap.start)} to {_time(gap.end)}." if gap.start else ""
    return gap.detail + when + ("" if gap.count is None else f" Count: {gap.count:,}.")


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _times(*times: datetime | None) -> list[str]:
    return [_time(time) for time in times]


def _time(time: datetime | None) -> str:
    return f"{time.astimezone(UTC):%Y-%m-%d %H:%M}" if time else ""
