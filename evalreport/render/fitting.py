"""The type size at which page 1 fills one sheet. Laying it out to see would double its cost, so this estimates.

The lengths follow base.css and print.css, in multiples of the type size.
"""

from math import ceil

from evalreport.render import fonts
from evalreport.render.blocks import Figure
from evalreport.render.opening import Opening

_POINTS = 72 / 25.4
_COLUMN = 174 * _POINTS
_SHEETS = {"A4": 262 * _POINTS, "Letter": 244 * _POINTS}
_SIZES = [quarters / 4 for quarters in range(48, 26, -1)]
_SMALLEST_WITH_CONTENTS = 9.75
_CHART_TYPE = 8.4  # a chart's type keeps just under the text's


def type_size(page: Opening, figure: Figure, paper: str, sections: int, logo: bool) -> float:
    """In points. The contents join page 1 unless that makes its type small."""
    contents = 34 + 16 * ceil(sections / 3) if sections else 0
    room = {size: 0.985 * _SHEETS[paper] - size * _height(page, figure, _COLUMN / size, logo) for size in _SIZES}
    shared = [size for size in _SIZES if room[size] >= contents and size >= _SMALLEST_WITH_CONTENTS]
    return [*shared, *(size for size in _SIZES if room[size] >= 0), _SIZES[-1]][0]


def _height(page: Opening, figure: Figure, width: float, logo: bool) -> float:
    def text(words: str, room: float, size: float = 1, leading: float = 1.35) -> float:
        return _lines(words, room / size) * size * leading

    head = width - 14.5 * logo
    height = 3 + text(page.title, head * 0.94, 1.6 if len(page.title) > 56 else 2.2, 1.12)
    height += text(page.models, head, 1.25, 1.25) + text(page.description, width) + 0.4 * bool(page.description)
    height += 7.4 + text(page.reason, width - 2.6, 1.25, 1.3)
    height += text(page.caveat, (width - 5) * 0.94, 1.1, 1.3) + 1.2 * bool(page.caveat)
    names = sum(fonts.width(column.title, fonts.BOLD) + 2 for column in page.table.columns[1:])
    labels = max(fonts.width(f"{row[0].text} {row[0].note}") for row in page.table.rows)
    height += (1.8 + 1.25 * (names + labels > width)) * (1 + len(page.table.rows))
    panel = figure.panels[0]
    height += 2.2 + min(width, panel.width * _POINTS / _CHART_TYPE) * panel.height / panel.width
    height += text(f"{figure.title}. {figure.hint}", width, 0.9, 1.3)
    for facts in filter(None, (page.findings, page.evidence)):
        height += 1.4 + sum(text(fact.text, width - 7.6) + 0.24 for fact in facts)
    return height + sum(text(warning, width - 1) + 0.5 for warning in page.warnings)


def _lines(text: str, room: float) -> int:
    lines, used = 0, room
    for word in fonts.visible(text).split():
        length = fonts.width(word)
        used += fonts.width(" ") + length
        if used > room:
            lines, used = lines + ceil(length / room), length % room
    return lines
