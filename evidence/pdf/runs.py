"""A line of text as runs of one font and direction, in the order in which they are drawn."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import accumulate, groupby

from evidence.pdf.fonts import Font, font_with, text_font
from trust.formats import visible

# Over one letter for each character's direction: right-to-left, left-to-right, digit or neutral.
_RIGHT_TO_LEFT_PHRASE = re.compile("R(?:[RDN]*R)?D*")
_NUMBER_OR_WORDS = re.compile("D+(?:ND+)*|[RN]+")
_DIRECTIONS = {"R": "R", "AL": "R", "L": "L", "EN": "D", "AN": "D"}
_SIMPLE_SCRIPTS = {"LATIN", "GREEK", "CYRILLIC", "GEORGIAN"}


@dataclass(frozen=True)
class Run:
    text: str
    font: Font
    right_to_left: bool
    # Whether the glyphs depend on their neighbours, or come from a font that is not embedded.
    shaped: bool


def printable(text: str) -> str:
    """With what is invisible, or in no font, spelt out: nothing is lost or drawn as a box."""
    text = visible(text.replace("\r\n", "\n").replace("\t", " "))
    if text.isascii():
        return text
    return "".join(
        each if each == "\n" or font_with(each, False) else each.encode("unicode_escape").decode()
        for each in text
    )


def runs_of(line: str, bold: bool) -> list[Run]:
    """A right-to-left phrase is turned round on its own, so a name cannot reorder its sentence."""
    if line.isascii():
        return [Run(line, text_font(bold), right_to_left=False, shaped=False)]
    directions = _directions(line)
    runs: list[Run] = []
    done = 0
    for phrase in _RIGHT_TO_LEFT_PHRASE.finditer(directions):
        runs += _by_script(line[done : phrase.start()], bold)
        for part in reversed(list(_NUMBER_OR_WORDS.finditer(directions, *phrase.span()))):
            text = line[part.start() : part.end()]
            if part[0][0] == "D":
                runs += _by_script(text, bold)
            else:
                runs += reversed(_right_to_left(text, bold))
        done = phrase.end()
    return runs + _by_script(line[done:], bold)


def _directions(line: str) -> str:
    letters = ["N"]
    for each in line:
        kind = unicodedata.bidirectional(each)
        letters.append(letters[-1] if kind == "NSM" else _DIRECTIONS.get(kind, "N"))
    return "".join(letters[1:])


def _right_to_left(text: str, bold: bool) -> list[Run]:
    """Shaped apart, since Arabic in a run of Hebrew would not be joined."""
    scripts = accumulate(map(_script, text), _latest_script)
    groups = groupby(text, lambda each: (font_with(each, bold) or text_font(bold), next(scripts)))
    return [Run("".join(same), font, right_to_left=True, shaped=True) for (font, _), same in groups]


def _latest_script(last: str, script: str) -> str:
    return script or last


def _by_script(text: str, bold: bool) -> list[Run]:
    groups = groupby(text, lambda each: (font_with(each, bold) or text_font(bold), _script(each)))
    return [
        Run("".join(same), font, right_to_left=False, shaped=bool(script) or not font.name)
        for (font, script), same in groups
    ]


def _script(character: str) -> str:
    """Empty where one character is one glyph."""
    script = unicodedata.name(character, "").partition(" ")[0]
    simple = unicodedata.category(character)[0] not in "LM" or script in _SIMPLE_SCRIPTS
    return "" if simple or script == "COMBINING" else script
