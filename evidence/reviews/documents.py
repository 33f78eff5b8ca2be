"""A review's record as a PDF, as Markdown, or as a download."""

from functools import partial
from zoneinfo import ZoneInfo

from django.http import HttpResponse

from evidence.pdf.document import Document
from evidence.reviews.format import Chart, Record, Section, Table, Value, to_json
from evidence.reviews.markdown import Markdown
from evidence.reviews.models import Review
from evidence.reviews.periods import local
from evidence.reviews.queries import record_of
from evidence.reviews.sentences import RESULTS, aim_of, facts_of, progress_of, standing_of
from evidence.reviews.values import amount, fully
from evidence.reviews.verify import was_altered
from trust.errors import Conflict, NotFound

CONTENT_TYPES = {
    "pdf": "application/pdf",
    "md": "text/markdown; charset=utf-8",
    "json": "application/json",
}

Sheet = Document | Markdown


def as_pdf(record: Record) -> bytes:
    state = f"Signed off by {record.signed_by}" if record.signed_at else "Draft"
    document = Document(record.title, footer=f"Sandwatch review {record.id} · {state}")
    _write(record, document)
    return document.render()


def as_markdown(record: Record) -> str:
    document = Markdown(record.title)
    _write(record, document)
    return document.render()


def download(review: Review, form: str) -> HttpResponse:
    if form not in CONTENT_TYPES:
        raise NotFound(f"A review comes as {', '.join(CONTENT_TYPES)}.")
    record = record_of(review)
    if form == "json":
        content: str | bytes = review.frozen or to_json(record)
    elif was_altered(review):
        raise Conflict("This review differs from what was signed, so it comes only as JSON.")
    else:
        content = as_pdf(record) if form == "pdf" else as_markdown(record)
    headers = {"Content-Disposition": f'attachment; filename="review-{review.pk}.{form}"'}
    return HttpResponse(content, content_type=CONTENT_TYPES[form], headers=headers)


def numeric_columns(table: Table) -> set[int]:
    return {
        index
        for row in table.rows
        for index, cell in enumerate(row.cells)
        if isinstance(cell, Value)
    }


def has_bars(chart: Chart) -> bool:
    return any(each.now.value or (each.before and each.before.value) for each in chart.points)


def _write(record: Record, sheet: Sheet) -> None:
    figures = record.figures
    sheet.facts(facts_of(record))
    for heading, highlights, none in (
        ("Needs a decision", figures.decisions, "Nothing."),
        ("What changed", figures.changes, "Nothing that could be measured moved far."),
    ):
        sheet.heading(heading)
        sheet.bullets([each.text for each in highlights] or [none])
    for outcome in figures.outcomes:
        sheet.heading(f"Gate from review {outcome.review}: {RESULTS[outcome.result].lower()}")
        sheet.paragraph(f"{outcome.gate.control_label}: {outcome.gate.change}")
        sheet.paragraph(progress_of(outcome))
    sheet.heading("Gate to tighten")
    if gate := record.gate:
        sheet.paragraph(f"{gate.control_label}: {gate.change}")
        sheet.paragraph(
            f"{aim_of(gate)}. It is now {fully(gate.baseline)}. Picked by {gate.picked_by}."
        )
    else:
        sheet.paragraph("None is picked yet.", muted=True)
    sheet.heading("Action items")
    items = [[i.text, i.owner, i.due or "", standing_of(i, record)] for i in record.items]
    sheet.table(["Item", "Owner", "Due", "State"], items)
    if record.notes:
        sheet.heading("Notes")
    for note in record.notes:
        sheet.paragraph(
            f"{note.author}, {local(note.created_at, ZoneInfo(record.zone))}: {note.text}"
        )
    for section in figures.sections:
        _write_section(section, sheet)


def _write_section(section: Section, sheet: Sheet) -> None:
    sheet.heading(section.title)
    if section.metrics:
        rows = [[each.label, fully(each.now), fully(each.before or "")] for each in section.metrics]
        sheet.table(["Metric", "This period", "Before"], rows, numeric=(1, 2))
    for chart in filter(has_bars, section.charts):
        series = {
            "This period": [each.now.value for each in chart.points],
            "Before": [each.before.value if each.before else None for each in chart.points],
        }
        write = partial(amount, chart.points[0].now.unit)
        sheet.chart(chart.title, [each.label for each in chart.points], series, write=write)
    for table in section.shown_tables:
        sheet.subheading(table.title)
        cells = ([fully(cell) for cell in row.cells] for row in table.rows)
        sheet.table(table.columns, cells, numeric=numeric_columns(table), empty=table.empty)
        if table.left_out:
            sheet.paragraph(f"And {table.left_out:,} more.", muted=True)
    for caveat in section.caveats:
        sheet.paragraph(caveat, muted=True)
