import pytest

from evidence.pdf.document import Document
from evidence.pdf.runs import runs_of
from tests.support.pdfs import picture_of, text_of

NAMES = ["Отдел продаж", "Τμήμα", "研究開発部", "营业部", "영업부", "المبيعات", "מכירות", "बिक्री"]


def saying(*paragraphs):
    document = Document("Title")
    for paragraph in paragraphs:
        document.paragraph(paragraph)
    return document.render()


@pytest.mark.parametrize("name", NAMES)
def test_a_name_in_any_script_is_drawn_and_can_be_copied(name):
    assert name in text_of(saying(f"Tenant {name} here"))
    # Boxes for missing glyphs, or nothing at all, would look the same backwards.
    assert picture_of(saying(name)).tobytes() != picture_of(saying(name[::-1])).tobytes()


def test_what_is_invisible_or_in_no_font_is_spelt_out():
    assert r"a\u202eb \U0001f980 \x00 \ud800" in text_of(saying("a\u202eb 🦀 \x00 \ud800"))


def test_a_right_to_left_phrase_is_turned_round_but_not_its_sentence():
    runs = runs_of("by צוות 12 מכירות: 5 calls", bold=False)
    assert [run.text for run in runs] == ["by ", "מכירות", " ", "12", "צוות ", ": 5 calls"]


def test_arabic_after_hebrew_is_shaped_by_its_own_rules():
    assert [run.text for run in runs_of("צוות, قسم المبيعات", bold=False)] == [
        "قسم المبيعات",
        "צוות, ",
    ]


def test_markup_stays_text_everywhere():
    hostile = '<a href="x">&amp;</a><img src="y"/>) Tj'
    document = Document(hostile[:12], subtitle=hostile, footer=hostile)
    document.heading(hostile)
    document.bullets([hostile])
    document.table([hostile], [[hostile]])
    document.chart(hostile, [hostile], {"now": [1]})
    pdf = document.render()
    assert text_of(pdf).count(hostile) == 8
    assert b"/URI" not in pdf


def test_long_text_runs_over_pages_and_an_endless_cell_says_that_it_was_cut():
    document = Document("Title")
    document.paragraph(" ".join(f"word{number}" for number in range(2000)))
    document.table(["Name", "Count"], [["x" * 50_000, 1], *([f"row{n}", n] for n in range(90))])
    text = text_of(document.render())
    assert all(f"word{number}" in text.split() for number in range(0, 2000, 7))
    assert "(cut)" in text
    assert "row89" in text
    assert text.count("Count") > 1


def test_a_chart_tells_not_measured_from_zero():
    def chart(values):
        document = Document("Title")
        document.chart("Denials", ["Mon", "Tue"], {"This week": values})
        return document.render()

    assert "not measured" in text_of(chart([3, None]))
    assert "not measured" not in text_of(chart([0, 0]))
    assert chart([1, 2]) == chart([1, 2])
