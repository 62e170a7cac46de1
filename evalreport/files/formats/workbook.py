"""Excel workbooks. A formula gives the value that was saved with it."""

import io
import re
import zipfile
from collections.abc import Callable
from typing import Any

from evalreport.config.schema import FileKeys
from evalreport.errors import InputError
from evalreport.files.cells import cell_text, from_cells
from evalreport.files.formats import damaged
from evalreport.files.header import ROWS_SEARCHED, UNNAMED, filled_width, header_rank, is_unlike_data, usual_width
from evalreport.files.locations import FilePart
from evalreport.files.pieces import Piece, RowNames, by_name, tidy_name, wanted
from evalreport.files.table import Want

SUFFIXES = (".xlsx", ".xlsm", ".xls")

MOST_UNPACKED_BYTES = 1 << 30
MOST_CELLS = 50_000_000
_LONGEST_NUMBER = 1e15  # Excel keeps 15 digits


class OtherSheet(InputError):
    """The first sheet has none of the wanted columns, and `sheet` has."""

    def __init__(self, message: str, sheet: str = "") -> None:
        super().__init__(message)
        self.sheet = sheet


def read(part: FilePart, keys: FileKeys, want: Want) -> Piece:
    from python_calamine import CalamineError, CalamineWorkbook

    with part.open() as file:
        packed = io.BytesIO(file.read())
    try:
        if zipfile.is_zipfile(packed):
            _refuse_oversize(part, zipfile.ZipFile(packed))
    except (ValueError, NotImplementedError) as error:
        raise damaged(part, error) from None
    packed.seek(0)
    try:
        with CalamineWorkbook.from_filelike(packed) as book:
            sheet = _sheet_name(part, book.sheet_names, keys.sheet)
            cells = _cells(book, sheet)
            header, start = ([tidy_name(name) for name in keys.header], 0) if keys.header else _header(cells, want)
            if any("" in row for row in cells[start:]):  # else none is merged, and finding out reads the sheet again
                _fill_merged(cells, book.get_sheet_by_name(sheet, load_merged_cells=True).merged_cell_ranges, start)
            if keys.sheet is None and not any(map(want, filter(None, header))):
                for name in book.sheet_names[1:]:
                    if any(map(want, filter(None, _header(_cells(book, name), want)[0]))):
                        advice = f'The sheet "{name}" has. To read it, set `sheet: "{name}"`.'
                        raise OtherSheet(f"{part.name}: the first sheet has no needed column.\n{advice}", name)
    except CalamineError as error:
        raise damaged(part, error) from None
    return _table(part, cells, header, start, want)


def _sheet_name(part: FilePart, names: list[str], asked: str | None) -> str:
    found = [name for name in names if asked is None or name.strip().casefold() == asked.strip().casefold()]
    if not found:
        raise InputError(f'{part.name}: no sheet "{asked}".\nSet `sheet` to one of: {", ".join(names)}.')
    return found[0]


def _cells(book: Any, name: str) -> list[list[Any]]:
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    return list(sheet.to_python(skip_empty_area=False, preserve_errors=True))


def _fill_merged(cells: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]], start: int) -> None:
    """A value that spans several rows, as pandas writes a level of an index, is stored in the first alone."""
    for (top, column), (bottom, _) in ranges:
        if start <= top < len(cells) and column < len(cells[top]):
            for row in cells[top + 1 : bottom + 1]:
                row[column] = cells[top][column]


def _header(cells: list[list[Any]], want: Want) -> tuple[list[str], int]:
    """The names, and the rows up to and including them."""
    top = [[tidy_name(cell_text(cell)) for cell in row] for row in cells[: ROWS_SEARCHED + 20]]
    width, _ = usual_width([row[: filled_width(row)] for row in top])
    above = max(range(len(top)), key=lambda at: header_rank(top[at], width, want), default=-1)
    return top[above] if top else [], above + 1


def _table(part: FilePart, cells: list[list[Any]], header: list[str], start: int, want: Want) -> Piece:
    if cells and len(header) != len(cells[0]):
        raise InputError(f"{part.name}: the sheet has {len(cells[0])} columns, and `header` names {len(header)}.")
    repeat = header if is_unlike_data(header) else None
    lines = [line for line in range(start, len(cells)) if _is_row(cells[line], repeat)]
    locate = RowNames(names=[line + 1 for line in lines])
    columns = {}
    for place, kind in wanted(header, want).items():
        column = [None if (cell := cells[line][place]) == "" else cell for line in lines]
        if kind == "id":
            _refuse_rounded(column, lambda row: f"{part.name}, {locate(part, row)}")
        if kind == "number" and str in set(map(type, column)):
            column = [_without_mark(cell) if type(cell) is float else cell for cell in column]
        columns[place] = from_cells(column)
    last = str(cells[lines[-1]][0]) if lines and header[0] in UNNAMED else ""
    return Piece(header, by_name(header, columns, part.name), len(lines), locate, last_index=last)


def _without_mark(number: float) -> str:
    """1.25 as 125e-2. A stored number says nothing about the decimal mark of those that were typed in as text."""
    digits, _, exponent = repr(number).partition("e")
    whole, _, fraction = digits.partition(".")
    return f"{whole}{fraction}e{int(exponent or 0) - len(fraction)}"


def _refuse_oversize(part: FilePart, archive: zipfile.ZipFile) -> None:
    """A sheet is loaded as a full grid, so one stray cell far out costs as much as a full sheet."""
    advice = "Save the sheet as CSV, or delete the rows and columns beyond the table."
    if (unpacked := sum(member.file_size for member in archive.infolist())) > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{part.name}: the workbook unpacks to {unpacked >> 20:,} MB, past the limit of "
            f"{MOST_UNPACKED_BYTES >> 20:,} MB.\n{advice}"
        )
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="(?:\w+:)?([A-Z]+)(\d+)"', sheet.read(4096))
            columns = sum((letter - 64) * 26**at for at, letter in enumerate(corner[1][::-1])) if corner else 0
            if corner and columns * int(corner[2]) > MOST_CELLS:
                reach = (corner[1] + corner[2]).decode()
                raise InputError(
                    f"{part.name}: a sheet reaches {reach}, past the limit of {MOST_CELLS:,} cells.\n{advice}"
                )


def _is_row(cells: list[Any], header: list[str] | None) -> bool:
    """Neither blank, nor the header again."""
    if type(cells[-1]) is float:
        return True
    return any(str(cell).strip() for cell in cells) and [str(cell).strip() for cell in cells] != header


def _refuse_rounded(ids: list[Any], where: Callable[[int], str]) -> None:
    for row, cell in enumerate(ids):
        if type(cell) in (float, int) and abs(cell) >= _LONGEST_NUMBER:
            raise InputError(
                f"{where(row)}: the id {cell:.0f} is stored as a number, of which a workbook keeps 15 digits.\n"
                "Save ids as text."
            )
