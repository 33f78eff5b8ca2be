import shlex
from html import unescape

import pytest
from django.utils.html import strip_tags

from runbooks.procedures.filling import rendered

HOSTILE = ["<img src=x>", "[a](https://example.org)", "`*b*`", "$user", "a\n\n- b", "'; exit; '"]


@pytest.mark.parametrize("value", HOSTILE)
def test_a_value_stays_text_in_words_and_in_code(value):
    html = rendered("Stop $tool or `$tool`.", {"tool": value, "user": "u-1"})
    assert unescape(strip_tags(html)) == f"Stop {value} or {value}.\n"
    assert html.count("<") == 6


@pytest.mark.parametrize("value", HOSTILE)
def test_a_value_is_one_word_in_a_command(value):
    html = rendered("```sh\ngrep $tool $FILE\n```", {"tool": value})
    assert shlex.split(unescape(strip_tags(html))) == ["grep", value, "$FILE"]


def test_a_value_cannot_redirect_a_link():
    html = rendered("[Open](/events?tool=$tool) [it]($tool)", {"tool": "//example.org/&a=1"})
    assert html.count("%2F%2Fexample.org%2F%26a%3D1") == 2


def test_a_runbooks_own_markup_is_limited_too():
    html = rendered("<b>a</b> ![b](/b.png) [c](javascript:void) **$$5** $user", {})
    assert all(part not in html for part in ("<b>", "<img", 'href="javascript'))
    assert "<strong>$5</strong> <code>&lt;user&gt;</code>" in html
