"""A table's wanted columns as compact arrays, cut into one part for the truth or for each training of a model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.config.messages import quoted
from evalreport.config.schema import MAX_CLASSES, MAX_MODELS, MAX_SLICES
from evalreport.errors import InputError
from evalreport.inputs.align.arrays import filled, first
from evalreport.inputs.align.ids import hashes
from evalreport.inputs.align.roles import Reading, Roles, Use, columns_of
from evalreport.inputs.align.spellings import tidy, value_key
from evalreport.inputs.buffers import from_numpy, from_strings, to_numpy, whole
from evalreport.inputs.table import Table
from evalreport.inputs.values import as_written
from evalreport.predictions import Array

MAX_RUNS = 5_000  # models times repeats
_LIMITS = {"label": MAX_CLASSES, "slice": MAX_SLICES, "model": MAX_MODELS, "repeat": MAX_MODELS}


class Run(NamedTuple):
    """One training of one model."""

    model: str
    repeat: str = ""

    def __str__(self) -> str:
        if not self.model:
            return "the truth"
        return f'the model "{self.model}"' + (f' (repeat "{self.repeat}")' if self.repeat else "")


TRUTH = Run("")


@dataclass(frozen=True)
class Column:
    """Numbers, NaN where blank; a matrix of them, from lists; or positions in `values`, -1 where blank.

    What NumPy cannot hold is in `cells`: groups (`data` holds their hashes), examples, and lists of positions in
    `values` (`data` holds their lengths, -1 where blank).
    """

    name: str
    data: Array
    values: tuple[str, ...] | None = None
    cells: pa.ChunkedArray | None = None

    def take(self, rows: slice | Array) -> "Column":
        return replace(self, data=self.data[rows], cells=_take(self.cells, rows))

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


@dataclass(frozen=True)
class Part:
    run: Run
    reading: Reading
    table: Table  # without its columns: it is kept to say where a row came from
    size: int
    roles: Roles
    ids: pa.ChunkedArray | None
    columns: dict[Use, Column]
    # A pattern such as "{class}" also matches columns of no class, so these faults count only once a class needs them.
    unreadable: dict[Use, str] = field(default_factory=dict)
    rows: range | Array | None = None  # its rows in the table, if not all

    def of(self, role: str) -> dict[str, Column]:
        return {use.of: column for use, column in self.columns.items() if use.role == role}

    def where(self, row: int, column: Column | None = None) -> str:
        place = self.table.where(int(row if self.rows is None else self.rows[row]))
        return f'{place}, column "{column.name}"' if column else place

    def take(self, run: Run, rows: Array) -> "Part":
        together = rows[-1] - rows[0] + 1 == len(rows)  # as a pattern's files are, so nothing is copied
        which = slice(int(rows[0]), int(rows[-1]) + 1) if together else rows
        columns = {use: c.take(which) for use, c in self.columns.items() if use.role not in ("model", "repeat")}
        kept = range(rows[0], rows[-1] + 1) if together else rows
        return replace(self, run=run, size=len(rows), ids=_take(self.ids, which), columns=columns, rows=kept)


def _take(cells: pa.ChunkedArray | None, rows: slice | Array) -> pa.ChunkedArray | None:
    if cells is None:
        return None
    return cells[rows] if isinstance(rows, slice) else cells.take(from_numpy(rows))


def parts_of(table: Table, reading: Reading, roles: Roles) -> list[Part]:
    columns, unreadable = {}, {}
    for use, name in roles.items():
        if use.role == "id" or _is_stray_score(table, reading, roles, use):
            continue
        try:
            columns[use] = _reader(table, reading, use, name)(table, name)
        except InputError as error:
            if use in reading.named or not use.of:
                raise
            unreadable[use] = str(error)
    run = TRUTH if reading.is_truth else Run(reading.model or "")
    ids = _ids(table, list(columns_of(roles, "id").values()), reading)
    emptied = replace(table, columns=table.columns.select([]))
    return list(_split(Part(run, reading, emptied, len(table), roles, ids, columns, unreadable)))


def _is_stray_score(table: Table, reading: Reading, roles: Roles, use: Use) -> bool:
    """One number a row cannot score several classes. A column that is only called "score" is then left alone."""
    if (
        use != Use("score")
        or reading.config.task == "binary"
        or _holds_lists(table, roles[use], ",|; ".removeprefix("," * table.decimal_comma))
    ):
        return False
    if use in reading.named or not columns_of(roles, "prediction"):
        raise InputError(
            f'{table.name}: the column "{roles[use]}" holds no lists, but {reading.owner} needs a score for each class.'
            ' Name the columns with a pattern, such as `columns: {score: "p_{class}"}`. The probability of the'
            " predicted class alone has the role `confidence`."
        )
    return True


def _holds_lists(table: Table, name: str, separators: str = "") -> bool:
    if table.is_list(name):
        return True
    if pa.types.is_primitive(table.columns[name].type):
        return False
    sample = as_written(table.columns[name].drop_null()[:1000]).to_pylist()
    return any(set(text.strip()) & {"[", "(", *separators} for text in sample if text)


def _reader(table: Table, reading: Reading, use: Use, name: str) -> Callable[[Table, str], Column]:
    task, role = reading.config.task, use.role
    if use == Use("score") and (task != "binary" or _holds_lists(table, name)):
        return _number_lists
    if role in ("label", "prediction") and task == "multilabel" and not use.of:
        return _label_lists
    if role in ("slice", "model", "repeat") or (role in ("label", "prediction") and task != "regression"):
        return lambda table, name: _categories(table, name, role)
    return {"group": _groups, "example": _examples}.get(role, _numbers)


def _numbers(table: Table, name: str) -> Column:
    return Column(name, filled(table.numbers(name), np.nan))


def _groups(table: Table, name: str) -> Column:
    cells = table.ids(name)
    return Column(name, hashes(cells), cells=cells)


def _examples(table: Table, name: str) -> Column:
    return Column(name, np.empty((len(table), 0)), cells=table.text(name))


def _categories(table: Table, name: str, role: str) -> Column:
    coded = table.categories(name)
    count = len(coded.dictionary)
    _check_limit(table, name, role, count)
    codes = filled(coded.indices, -1).astype(np.min_scalar_type(-count - 2), copy=False)
    return Column(name, codes, tuple(coded.dictionary.to_pylist()))


def _check_limit(table: Table, name: str, role: str, count: int) -> None:
    if count > _LIMITS.get(role, count):
        hints = {
            "label": "Is it an id, or is the task `regression`?",
            "slice": f"Is it an id? Cut numbers into ranges with `{{column: {name}, bins: […]}}`.",
        }
        raise InputError(
            f'{table.name}: the {role} column "{name}" holds {count:,} different values, and the limit is'
            f" {_LIMITS[role]:,}. {hints.get(role, 'Is it the right column?')}"
        )


def _lengths(lists: pa.ListArray) -> Array:
    return filled(pc.list_value_length(lists), -1)


def _matrix(flat: Array, lengths: Array) -> Array:
    shape = len(lengths), int(lengths.max(initial=0))
    if flat.size == shape[0] * shape[1]:
        return flat.reshape(shape)
    matrix = np.full(shape, np.nan, flat.dtype)
    matrix[lengths > 0] = flat.reshape(-1, shape[1])
    return matrix


def _number_lists(table: Table, name: str) -> Column:
    lists = table.number_lists(name)
    lengths = _lengths(lists)
    usual = np.bincount(lengths[lengths > 0], minlength=1).argmax()
    if (row := first((lengths > 0) & (lengths != usual))) is not None:
        raise InputError(
            f'{table.where(row)}, column "{name}": this list has {lengths[row]} numbers, where most have {usual}.'
            " Each needs one for every class."
        )
    return Column(name, _matrix(filled(pc.list_flatten(lists), np.nan), lengths))


def _label_lists(table: Table, name: str) -> Column:
    """Lists that name a row's classes, or else that hold a 0 or 1 for every class."""
    lists = table.text_lists(name)
    lengths = _lengths(lists)
    coded = pc.list_flatten(lists).dictionary_encode(null_encoding="encode")
    _check_limit(table, name, "label", len(coded.dictionary))
    values = tuple(tidy(value or "") for value in coded.dictionary.to_pylist())
    given = lengths[lengths >= 0]
    if values and {*map(value_key, values)} <= {"0", "1"} and given.min() == given.max() > 1:
        flags = np.array([value_key(value) == "1" for value in values], np.float32)
        return Column(name, _matrix(flags[to_numpy(coded.indices)], lengths))
    counts = np.maximum(lengths, 0)
    cells = pa.LargeListArray.from_arrays(from_numpy(np.append(0, counts.cumsum(dtype=np.int64))), coded.indices)
    # Without brackets, as in "a|b", a blank is the only way to write that a row has no class.
    return Column(name, lengths if _holds_lists(table, name) else counts, values, pa.chunked_array([cells]))


def _ids(table: Table, names: list[str], reading: Reading) -> pa.ChunkedArray | None:
    columns = [table.ids(name) for name in names]
    for name, column in zip(names, columns, strict=True):
        if column.null_count and reading.config.match != "position":
            place = table.where(first(to_numpy(column.is_null())) or 0)
            raise InputError(f'{place}, column "{name}": the id is blank. Every row needs one to be matched by.')
    if len(columns) < 2:
        return columns[0] if columns else None
    # Escaping keeps ("a|b", "c") apart from ("a", "b|c").
    texts = [column.cast(pa.string()) for column in columns]
    escaped = [pc.replace_substring(pc.replace_substring(t, "\\", "\\\\"), "|", "\\|") for t in texts]
    return pc.binary_join_element_wise(*escaped, from_strings(["|"])[0])


def _split(part: Part) -> Iterator[Part]:
    """One part for each model and repeat, in the order in which they first appear."""
    naming = {use.role: column for use, column in part.columns.items() if use.role in ("model", "repeat")}
    if not naming:
        yield part
        return
    runs = np.zeros(part.size, np.int32)
    for role, column in naming.items():
        if (row := first(column.data < 0)) is not None:
            raise InputError(f"{part.where(row, column)}: the {role} is blank. Every row must say whose it is.")
        runs = runs * len(column.values or ()) + column.data
    starts = np.flatnonzero(np.diff(runs, prepend=-1))
    count = np.count_nonzero(np.bincount(runs[starts]))
    if count > MAX_RUNS:
        raise InputError(
            f"{part.table.name} holds {count:,} trainings (models times repeats), and the limit is {MAX_RUNS:,}."
            " Are `model` and `repeat` the right columns?"
        )
    if count == len(starts):
        pieces: Iterator[Array] = map(np.arange, starts, [*starts[1:], part.size])
    else:
        part = _in_one_chunk(part)
        order = np.argsort(runs, kind="stable")
        pieces = iter(sorted(np.split(order, np.flatnonzero(np.diff(runs[order])) + 1), key=lambda rows: rows[0]))
    for rows in pieces:
        names = {role: (column.values or ())[column.data[rows[0]]] for role, column in naming.items()}
        yield part.take(part.run._replace(**names), rows)


def _in_one_chunk(part: Part) -> Part:
    """Arrow joins a column's chunks anew for every `take`."""

    def joined(cells: pa.ChunkedArray | None) -> pa.ChunkedArray | None:
        return None if cells is None else pa.chunked_array([whole(cells)])

    columns = {use: replace(column, cells=joined(column.cells)) for use, column in part.columns.items()}
    return replace(part, ids=joined(part.ids), columns=columns)
