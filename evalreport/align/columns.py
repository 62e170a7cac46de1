"""One column of a table in the compact form that its use needs."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.ids import hashes
from evalreport.align.roles import OVERRULED, TASK_ROLES, Reading, Roles, Use, cut_columns
from evalreport.align.selection import holding
from evalreport.arrays import filled
from evalreport.buffers import from_numpy, to_numpy
from evalreport.config.schema import MAX_CLASSES, MAX_MODELS, MAX_SETS, MAX_SLICES
from evalreport.errors import InputError
from evalreport.files import values
from evalreport.files.faults import Place, RowError
from evalreport.files.table import InputTable
from evalreport.files.written_numbers import AmbiguousNumber, BadValue, DecimalMark
from evalreport.rows import Array
from evalreport.text import quoted

_MANY_VALUES, _FEW_DECISIONS = 2_000, 10
_LIMITS = {"label": MAX_CLASSES, "slice": MAX_SLICES, "set": MAX_SETS, "model": MAX_MODELS, "repeat": MAX_MODELS}


class Lists(NamedTuple):
    """Those of one length, in a column of lists of numbers."""

    length: int
    rows: int
    first: Place


def refuse_ragged(in_order: Sequence[Lists]) -> None:
    rows = Counter[int]()
    for lists in in_order:
        rows[lists.length] += lists.rows
    for usual, _ in rows.most_common(1):
        if odd := next((lists for lists in in_order if lists.length != usual), None):
            raise RowError(
                odd.first,
                f"this list has {odd.length} numbers, where most have {usual}. Each needs one for every class.",
            )


@dataclass(frozen=True)
class CompactColumn:
    """Numbers, NaN where blank; a matrix of them, from lists; or positions in `values`, -1 where blank.

    What NumPy cannot hold is in `cells`: groups (`data` holds their hashes), examples, and lists of positions in
    `values` (`data` holds their lengths, -1 where blank).
    """

    name: str
    data: Array
    values: tuple[str, ...] | None = None
    cells: pa.ChunkedArray | None = None
    lists: Sequence[Lists] = ()  # if they differ in length, `data` is blank, and `refuse_ragged` will say so
    typed_as_text: bool = False  # see InputTable.is_typed_text
    ignored: Array | None = None  # of labels: the cells that were made blank, since `ignore` lists their values

    @property
    def ignored_rows(self) -> Array | None:
        return self.ignored if self.ignored is None or self.ignored.ndim == 1 else np.asarray(self.ignored.any(axis=1))

    def take(self, rows: slice | Array) -> "CompactColumn":
        ignored = None if self.ignored is None else self.ignored[rows]
        if self.cells is None and self.values is not None and len(self.values) > _MANY_VALUES:
            # Free-text answers: each model should look up only its own.
            used, codes = np.unique(np.append(self.data.dtype.type(-1), self.data[rows]), return_inverse=True)
            own = tuple(self.values[i] for i in used[1:])
            return CompactColumn(self.name, codes[1:].astype(self.data.dtype) - 1, own, ignored=ignored)
        return replace(self, data=self.data[rows], cells=take_cells(self.cells, rows), ignored=ignored)

    def shown(self, row: int) -> str:
        """One cell, for a message."""
        if self.cells is not None:
            cell = self.cells[row].as_py()
            if self.values is not None and cell is not None:
                return f"[{quoted(self.values[code] for code in cell)}]"
            return "a blank" if cell is None else quoted([cell])
        if self.values is not None:
            return "a blank" if self.data[row] < 0 else quoted([self.values[self.data[row]]])
        return "a blank" if np.isnan(self.data[row]).all() else str(self.data[row]).removesuffix(".0")


def take_cells(cells: pa.ChunkedArray | None, rows: slice | Array) -> pa.ChunkedArray | None:
    if cells is None:
        return None
    return cells[rows] if isinstance(rows, slice) else cells.take(from_numpy(rows))


def read_column(table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | None:
    if use.role == "label" and reading.config.ignore and not table.is_list(name := roles[use]):
        ignored = holding(table.columns[name], reading.config.ignore)
        blanked = table.columns[name].take(from_numpy(np.arange(len(table)), ~ignored))
        columns = table.columns.set_column(table.columns.column_names.index(name), name, blanked)
        column = reading.decoding.column(replace(table, columns=columns), reading, roles, use)
        return column and replace(column, ignored=ignored if column.ignored is None else (column.ignored.T | ignored).T)
    if use.role in TASK_ROLES:
        return reading.decoding.column(table, reading, roles, use)
    name = roles[use]
    if use == OVERRULED:
        return _overruled(table, name)
    if use.role in ("slice", "set", "model", "repeat"):
        return read_categories(table, name, use.role)
    if use.role == "feature" or (use.role == "condition" and use.of not in cut_columns(reading.config)):
        return read_feature(table, name)
    if use.role == "group":
        return CompactColumn(name, hashes(groups := table.ids(name)), cells=groups)
    if use.role == "example":
        return replace(without_data(name, len(table)), cells=table.text(name))
    return _as_stored(table, name) if use.role == "custom" else read_numbers(table, name)


def read_numbers(table: InputTable, name: str) -> CompactColumn:
    return CompactColumn(name, filled(table.numbers(name), np.nan))


def read_feature(table: InputTable, name: str) -> CompactColumn:
    """Numbers if every cell is one, else categories. Lists and records give no data."""
    if name not in table.columns.column_names or pa.types.is_nested(table.columns[name].type):
        return without_data(name, len(table))
    numbers = _numbers_if_all(table, name)
    return read_categories(table, name, "feature") if numbers is None else CompactColumn(name, numbers)


def without_data(name: str, rows: int) -> CompactColumn:
    return CompactColumn(name, np.empty((rows, 0)))


def _numbers_if_all(table: InputTable, name: str) -> Array | None:
    """The column as floats, unless it holds words, dates, or true and false."""
    cells = table.columns[name]
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return read_numbers(table, name).data
    if pa.types.is_boolean(cells.type) or table.is_typed_text(name):
        return None
    first = values.as_written(cells[:1000])  # words mostly show in the first rows
    try:
        values.numbers(first, DecimalMark.POINT)
        if pc.any(pc.match_substring_regex(first, "(?i)true|false")).as_py():
            return None
        if values.is_text(cells.type) and table.decimal in (DecimalMark.POINT, DecimalMark.USUAL):
            with suppress(pa.ArrowInvalid):  # several times quicker, where every cell is plain
                return filled(cells.cast(pa.float64()), np.nan)
        return filled(values.numbers(cells, table.decimal), np.nan)
    except AmbiguousNumber as bad:
        raise table.explained(name, bad) from None
    except BadValue:
        return None


def _as_stored(table: InputTable, name: str) -> CompactColumn:
    """Numbers if every cell is one, else booleans, else text."""
    if (numbers := _numbers_if_all(table, name)) is not None:
        return CompactColumn(name, np.asarray(numbers, np.float64))
    column = read_categories(table, name, "custom")
    words = np.array([value.lower() for value in column.values or ()], object)
    if {*words} <= {"true", "false"} and column.data.min(initial=0) >= 0:
        return CompactColumn(name, (words == "true")[column.data])
    return column


def _overruled(table: InputTable, name: str) -> CompactColumn:
    """It may hold anything, since nothing depends on it. Many different values are no decisions, and stay unread."""
    if table.is_list(name) or distinct_in_first(table, name, _MANY_VALUES) > _FEW_DECISIONS:
        return CompactColumn(name, np.full(len(table), -1, np.int8), ())
    return read_categories(table, name, OVERRULED.role)


def read_categories(table: InputTable, name: str, role: str) -> CompactColumn:
    if (column := _small_numbers(name, table.columns[name])) is not None:
        return column
    if len(table) > 10 * (limit := _LIMITS.get(role, len(table))):  # an id column shows in its first rows
        check_limit(table, name, role, distinct_in_first(table, name, 2 * limit))
    coded = table.categories(name)
    count = len(coded.dictionary)
    check_limit(table, name, role, count)
    codes = filled(coded.indices, -1).astype(np.min_scalar_type(-count - 2), copy=False)
    return CompactColumn(name, codes, tuple(coded.dictionary.to_pylist()))


def distinct_in_first(table: InputTable, name: str, rows: int) -> int:
    return len(values.categories(table.columns[name][:rows]).dictionary)


def _small_numbers(name: str, cells: pa.ChunkedArray) -> CompactColumn | None:
    """Typed labels such as 0 and 1 are their own codes."""
    if cells.null_count or not len(cells) or not (pa.types.is_integer(cells.type) or pa.types.is_boolean(cells.type)):
        return None
    numbers = to_numpy(cells)
    if numbers.dtype == bool:
        return CompactColumn(name, numbers.view(np.int8), ("false", "true"))
    if np.bitwise_or.reduce(numbers).item() not in range(64):  # one pass bounds them on both sides
        return None
    codes = numbers.astype(np.int8)
    return CompactColumn(name, codes, tuple(map(str, range(codes.max() + 1))))


def check_limit(table: InputTable, name: str, role: str, count: int) -> None:
    if count > _LIMITS.get(role, count):
        hints = {
            "label": "Is it an id, or is the task `regression`?",
            "slice": f"Is it an id? Cut numbers into ranges with `{{column: {name}, bins: […]}}`.",
        }
        raise InputError(
            f'{table.name}: the {role} column "{name}" holds at least {count:,} different values, and the limit is'
            f" {_LIMITS[role]:,}. {hints.get(role, 'Is it the right column?')}"
        )
