"""How a review's record is drawn. Its charts are plain SVG, made from the frozen figures."""

from typing import Any

from django import template

from evidence.reviews import documents, sentences, values
from evidence.reviews.format import Chart, Value

register = template.Library()
for _format in (
    values.basis,
    values.briefly,
    values.fully,
    sentences.aim_of,
    sentences.progress_of,
    sentences.standing_of,
    documents.has_bars,
    documents.numeric_columns,
):
    register.filter(_format)

_MOST_LABELS = 7


@register.filter
def is_value(cell: object) -> bool:
    return isinstance(cell, Value)


@register.inclusion_tag("pages/reviews/review/chart.html")
def paired_bars(chart: Chart) -> dict[str, Any]:
    pairs = [(point.before, point.now) for point in chart.points]
    top = max((each.value or 0 for pair in pairs for each in pair if each), default=0)
    every = -(-len(pairs) // _MOST_LABELS)
    return {
        "chart": chart,
        "top": values.amount(chart.points[0].now.unit, top),
        "has_gaps": any(each and each.value is None for pair in pairs for each in pair),
        "slots": [
            (point, [_bar(each, top) for each in pair], index % every == 0)
            for index, (point, pair) in enumerate(zip(chart.points, pairs, strict=True))
        ],
    }


def _bar(value: Value | None, top: float) -> dict[str, str] | None:
    """None where it was not measured. A bar too small to draw still shows as a sliver."""
    if value and value.value is None:
        return None
    share = max(value.value / top, 0.015) if value and value.value else 0
    return {"y": f"{1 - share:.1%}", "height": f"{share:.1%}"}
