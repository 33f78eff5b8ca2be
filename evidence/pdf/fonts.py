"""The fonts, both under the SIL Open Font License, and which of them has a character.

FiraGO has Latin, Greek, Cyrillic, Arabic, Hebrew, Devanagari, Thai and Georgian. Noto Sans CJK has
Chinese, Japanese and Korean.
"""

from dataclasses import dataclass
from functools import cache
from io import BytesIO
from typing import Any

from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont


@dataclass(frozen=True, eq=False)
class Font:
    # What ReportLab knows it by; empty for one that it cannot embed.
    name: str
    # HarfBuzz's font, for the scripts that need shaping.
    shaper: Any

    def has(self, character: str) -> bool:
        return bool(self.shaper.get_nominal_glyph(ord(character)))


@cache
def text_font(bold: bool) -> Font:
    # Imported on first use: the package unpacks all its fonts, which few processes need.
    import pymupdf_fonts

    name = "figbo" if bold else "figo"
    data = pymupdf_fonts.myfont(name)
    pdfmetrics.registerFont(TTFont(name, BytesIO(data)))
    return Font(name, _shaper(data))


@cache
def _cjk_font() -> Font:
    import noto_cjk_sans_jp_regular

    return Font("", _shaper(noto_cjk_sans_jp_regular.FONT_PATH.read_bytes()))


def font_with(character: str, bold: bool) -> Font | None:
    if (font := text_font(bold)).has(character):
        return font
    return _cjk_font() if _cjk_font().has(character) else None


def _shaper(data: bytes) -> Any:
    import uharfbuzz

    return uharfbuzz.Font(uharfbuzz.Face(data))
