"""Page 1 for a terminal, in colour, or as plain lines when the output is piped."""

import sys
from typing import TextIO

from evalreport.escapes import harmless
from evalreport.render.blocks import Cell, Table
from evalreport.render.layout import aligned
from evalreport.render.opening import compact_table, opening
from evalreport.render.prose import runs
from evalreport.render.words import columns
from evalreport.result import Result

_COLOURS = {"good": "green", "bad": "red", "open": "yellow", "plain": "default"}
_TONES = {"better": "good", "pass": "good", "worse": "bad", "fail": "bad", "inconclusive": "open"}
_ASCII = str.maketrans({"“": '"', "”": '"', "’": "'", "−": "-", "–": "-", "…": "~", "·": "|", "≈": "~"})

Line = list[tuple[str, str]]  # pieces of text, each with its rich style


def brief(result: Result) -> str:
    """The verdict and its reason in one line."""
    page = opening(result)
    return harmless(f"{page.verdict}: {page.reason} {page.caveat}".rstrip())


def show(result: Result, file: TextIO | None = None) -> None:
    """Prints the verdict, its reason, a compact table and the gates that decided."""
    file = file or sys.stdout
    encoding = file.encoding or "utf-8"
    lines = [[(_writable(text, encoding), style) for text, style in line] for line in _lines(result)]
    if not file.isatty():
        print("\n".join("".join(text for text, _ in line).rstrip() for line in lines), file=file)
        return
    from rich.console import Console
    from rich.text import Text

    console = Console(file=file)
    for line in lines:
        console.print(Text.assemble(*line))


def _lines(result: Result) -> list[Line]:
    page = opening(result)
    return [
        [(page.title, "bold"), (f" · {page.models}", "dim")],
        _labelled(page.verdict, page.reason, _COLOURS[page.tone]),
        *(_labelled(caution.label, caution.text, "red") for caution in page.cautions),
        [],
        *_table(compact_table(result, page)),
        [],
        *(_labelled(fact.label, fact.text, _colour(fact.outcome)) for fact in page.facts),
        *(_labelled("Note", warning, "yellow") for warning in page.warnings),
    ]


def _labelled(label: str, text: str, colour: str) -> Line:
    return [(f"{label}: ", f"bold {colour}"), *((run, "bold" if is_name else "") for run, is_name in runs(text))]


def _table(table: Table) -> list[Line]:
    rows: list[Line] = [[(harmless(column.title), "bold") for column in table.columns]]
    for (first, _), *rest in aligned(table.rows):
        name = harmless(f"{first.text} ({first.note})" if first.note else first.text)
        rows.append([(name, ""), *(_cell(cell, len(pad)) for cell, pad in rest)])
    widths = [max(columns(text) for text, _ in column) for column in zip(*rows, strict=True)]
    lines: list[Line] = []
    for row in rows:
        lines.append([])
        for (text, style), column, width in zip(row, table.columns, widths, strict=True):
            gap = " " * (width - columns(text))
            lines[-1].append(("  " + (gap + text if column.numeric else text + gap), style))
    if table.left_out:
        lines.append([(f"  and {table.left_out:,} more in the report", "dim")])
    return lines


def _cell(cell: Cell, pad: int) -> tuple[str, str]:
    text = f"{cell.flag} {cell.text}" if cell.flag else cell.text
    return text + " " * pad, _colour(cell.flag or cell.outcome)


def _colour(outcome: str | None) -> str:
    return _COLOURS[_TONES.get(outcome or "", "plain")]


def _writable(text: str, encoding: str) -> str:
    """A job under cron or on Windows may write to a stream that lacks typographic signs."""
    text = harmless(text).replace("\u00a0", " ")  # so that a search of the log finds what it shows
    if encoding.lower().startswith("utf"):
        return text
    return text.translate(_ASCII).encode(encoding, "backslashreplace").decode(encoding)
