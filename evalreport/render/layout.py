"""How a table is set, by what it holds."""

import re
from collections.abc import Sequence

from evalreport.render import words
from evalreport.render.blocks import Cell, Table

_DECIMAL = re.compile(r"[+−]?[\d,]+(?:\.(\d+))?(%|\u00a0pts|)")
_LETTERS = 100  # that are sure to fit across a printed page


def classes(table: Table, pdf: bool) -> str:
    """For CSS."""
    return f"{_on_a_page(table)} {_word_breaks(table) if pdf else on_a_phone(table)}"


def on_a_phone(table: Table) -> str:
    """As it is, with each row's name above its values, or with a label on every value."""
    between = [column.numeric for column in table.columns[1:-1]]
    if len(between) < 2:
        return "plain"
    return "stacked" if len(between) <= 3 and all(between) else "cards"


def _on_a_page(table: Table) -> str:
    """A table of a few columns of numbers has long notes on its rows, or else even columns."""
    numbers = table.columns[1:]
    if len(numbers) > 5 or not all(column.numeric for column in numbers):
        return ""
    if len(numbers) < 5 and any(len(row[0].note) > 48 for row in table.rows):
        return "explained"
    texts = (text for row in table.rows for cell in row[1:] for text in (f"{cell.flag or ''} {cell.text}", cell.note))
    return "even" if any(column.model for column in numbers) or any(len(text) > 16 for text in texts) else "even fixed"


def _word_breaks(table: Table) -> str:
    """Where words may break anywhere, WeasyPrint measures every letter. So they may only if they might not fit."""
    needed = 0
    for at, column in enumerate(table.columns):
        texts = [text for row in table.rows[: table.printed] for text in (row[at].text, row[at].note)]
        unbroken = texts if column.numeric else " ".join(texts).split()
        needed += 4 + max(map(words.columns, [*unbroken, *f"{column.title} {column.note}".split()]), default=0)
    return "crowded" if needed > _LETTERS else ""


def aligned(rows: Sequence[Sequence[Cell]]) -> list[list[tuple[Cell, str]]]:
    """Each cell with the spaces that put its decimal point in line with the others of its column."""
    pads = zip(*map(_pads, zip(*rows, strict=True)), strict=True)
    return [list(zip(row, of_row, strict=True)) for row, of_row in zip(rows, pads, strict=True)]


def _pads(column: Sequence[Cell]) -> list[str]:
    """None for numbers of unlike units or sizes: they are not read against each other, and would only look ragged."""
    found = [_DECIMAL.fullmatch(cell.text) for cell in column]
    decimals = {len(match[1] or "") for match in found if match}
    if len({match[2] for match in found if match}) != 1 or max(decimals) - min(decimals) != 1:
        return [""] * len(column)
    pad = "\u2007" if min(decimals) else "\u00a0\u2007"  # as wide as a digit, or as a point and a digit
    return [pad if match and len(match[1] or "") < max(decimals) else "" for match in found]
