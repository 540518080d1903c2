"""Fonts, the room that a text takes, and making any text safe to show."""

from __future__ import annotations

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

FAMILY = "Arial"


class Font(NamedTuple):
    """A size in points, a weight and a colour."""

    size: int
    bold: bool
    color: str

    @property
    def line_height(self) -> int:
        """The distance between two baselines."""
        return self.size + 3


TITLE = Font(12, True, "#1F2933")
CAPTION = Font(10, False, "#3E4C59")
GROUP_TITLE = Font(11, True, "#52606D")
LABEL = Font(9, False, "#52606D")
PORT = Font(8, False, "#616E7C")

# Widths in ems, rounded up, of Arial and of the fonts that stand in for it.
_EMS = {
    character: width
    for characters, width in [
        ("ijl'|", 0.24),
        (" !,./:;I[\\]ft", 0.29),
        ('"()-r{}*`', 0.37),
        ("Jcksvxyz^", 0.51),
        ("0123456789#$?_Labdeghnopqu", 0.56),
        ("+<=>~FTZ", 0.61),
        ("&ABEKPSVXY", 0.67),
        ("CDGHNOQRUw", 0.76),
        ("%Mm", 0.86),
        ("@W", 1.02),
    ]
    for character in characters
}
_BOLD_STRETCH = 1.09
# Controls, what XML cannot hold, and the marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


@lru_cache(maxsize=4096)
def width(text: str, font: Font) -> float:
    """The width of the longest line."""
    ems = max(sum(_EMS.get(c) or _unlisted(c) for c in line) for line in text.split("\n"))
    return ems * font.size * (_BOLD_STRETCH if font.bold else 1)


def height(text: str, font: Font) -> int:
    """The height of all lines; none for no text."""
    return (text.count("\n") + 1) * font.line_height if text else 0


def size(text: str, font: Font, is_sideways: bool) -> tuple[float, float]:
    """The room for a text across the direction of a drawing, and along it."""
    across, along = round(width(text, font)), height(text, font)
    return (along, across) if is_sideways else (across, along)


def _unlisted(character: str) -> float:
    return 1.0 if unicodedata.east_asian_width(character) in "WFA" else 0.7


def printable(text: str) -> str:
    """The text on one line, with an escape such as `\\x1b` for each character that cannot show."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, most: int) -> str:
    """Printable text of at most so many characters, cut in the middle."""
    text = printable(text)
    if len(text) <= most:
        return text
    head = (most - 1) // 2
    return f"{text[:head]}…{text[head + 1 - most :]}"


def number(value: float) -> str:
    """A coordinate, as short as it can be."""
    return f"{value:.1f}".removesuffix(".0")
