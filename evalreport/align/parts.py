"""A table's wanted columns as compact arrays, cut into one part for the truth or for each training of a model."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.columns import CompactColumn, read_column, refuse_ragged, take_cells
from evalreport.align.roles import Reading, Roles, Use, columns_of
from evalreport.align.selection import chosen_rows
from evalreport.align.set_scores import with_own_scores
from evalreport.align.totals import Stretch, refuse_totals, stretches
from evalreport.arrays import first
from evalreport.buffers import from_numpy, from_strings, to_numpy, whole
from evalreport.errors import InputError
from evalreport.files.faults import Place, RowError
from evalreport.files.pieces import in_threads
from evalreport.files.table import InputTable
from evalreport.rows import Array

MAX_TRAININGS = 5_000  # models times repeats


class Training(NamedTuple):
    """One training of one model. Without a model: the truth, or the side file that `repeat` names."""

    model: str
    repeat: str = ""

    def __str__(self) -> str:
        if not self.model:
            return f"the {self.repeat or 'truth'}"
        return f'the model "{self.model}"' + (f' (repeat "{self.repeat}")' if self.repeat else "")


TRUTH = Training("")


@dataclass(frozen=True)
class InAll:
    """How many rows have a fault. In an error it stays a number, so that partitions' counts can be added."""

    check: Literal["missing", "unlabelled"]
    training: Training | None  # whose rows were counted; None for those of all files together
    count: int
    among: int = 0
    units: str = "rows"

    def __str__(self) -> str:
        if self.check == "missing":
            return f" In all, {self.count:,} of its {self.units} {'is' if self.count == 1 else 'are'} missing.\n"
        return f" In all, {self.count:,} of {self.among:,} {self.units} have none.\n"


@dataclass(frozen=True)
class Part:
    training: Training
    reading: Reading
    table: InputTable  # without its columns: it is kept to say where a row came from
    size: int
    roles: Roles
    ids: pa.ChunkedArray | None
    columns: dict[Use, CompactColumn]
    # A pattern such as "{class}" also matches columns of no class, so these faults count only once a class needs them.
    unreadable: dict[Use, InputError] = field(default_factory=dict)
    rows: range | Array | None = None  # its rows in the table, if not all
    stretches: Sequence[Stretch] = ()  # of the table
    left_out: "Part | None" = None  # of the truth: the ids of the rows that `where` does not choose

    def of(self, role: str) -> dict[str, CompactColumn]:
        return {use.of: column for use, column in self.columns.items() if use.role == role}

    def where(self, row: int, column: CompactColumn | None = None) -> Place:
        return self.table.where(int(row if self.rows is None else self.rows[row]), column.name if column else None)

    def take(self, training: Training, rows: range | Array) -> "Part":
        which = slice(rows.start, rows.stop) if isinstance(rows, range) else rows  # a range copies nothing
        columns = {use: c.take(which) for use, c in self.columns.items() if use.role not in ("model", "repeat")}
        own = range(self.size) if self.rows is None else self.rows
        if isinstance(own, range):
            in_table = own[rows.start : rows.stop] if isinstance(rows, range) else own.start + rows
        else:
            in_table = own[which]
        ids = take_cells(self.ids, which)
        return replace(self, training=training, size=len(rows), ids=ids, columns=columns, rows=in_table, left_out=None)


def parts_of(table: InputTable, reading: Reading, roles: Roles, trainings: Iterable[Training] = ()) -> list[Part]:
    """Each of `trainings` that this reading could hold gets a part, even if a partition has no row of it."""
    reading.decoding.check_row_filter(table, reading, roles)
    whole_table, chosen = table, chosen_rows(table, reading, roles)
    rows = None if chosen is None else np.flatnonzero(chosen)
    table = table if rows is None else table.take(from_numpy(rows))
    if reading.scores_by_set:
        table, roles = with_own_scores(table, reading, roles, is_whole=whole_table.taken is None)
    uses = [use for use in roles if use.role not in ("id", "query", "where")]
    found = dict(zip(uses, in_threads(partial(_column_or_fault, table, reading, roles), uses), strict=True))
    columns = {use: column for use, column in found.items() if isinstance(column, CompactColumn)}
    unreadable = {use: error for use, error in found.items() if isinstance(error, InputError)}
    training, id_role = Training(reading.model or "", reading.side_file), reading.config.spec.id_role
    id_columns = _id_columns(table, reading, roles, id_role)
    if id_role != "id" and (within_unit := _id_columns(table, reading, roles, "id")):
        columns[Use("id")] = CompactColumn(next(iter(within_unit)), np.empty((len(table), 0)), cells=_ids(within_unit))
    amounts = [column.data for use, column in columns.items() if use.role in reading.decoding.amounts]
    named_by = next(iter(id_columns.values()), None)
    in_files_order = whole_table.taken is None
    summed = list(stretches(whole_table, rows, named_by, amounts)) if in_files_order else []
    emptied = replace(whole_table, columns=table.columns.select([]))
    everything = Part(
        training, reading, emptied, len(table), roles, _ids(id_columns), columns, unreadable, rows, summed
    )
    if chosen is not None and reading.is_truth:
        return [replace(everything, left_out=_left_out(everything, whole_table, np.flatnonzero(~chosen)))]
    parts = {part.training: part for part in _split(everything)}
    lacking = [
        training
        for training in trainings
        if training not in parts and not reading.is_truth and reading.model in (None, training.model)
    ]
    return [*parts.values(), *(everything.take(training, range(0)) for training in lacking)]


def _column_or_fault(table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | InputError | None:
    """A column that only a pattern names may turn out not to be needed."""
    try:
        return read_column(table, reading, roles, use)
    except InputError as error:
        if use in reading.named or not use.of:
            raise
        return copy(error)  # without the traceback, which holds the table


def check_whole(pieces: Sequence[Part]) -> None:
    """The checks that need all of a source. It takes one part from each piece in which that was read, in order."""
    for use in dict.fromkeys(use for part in pieces for use in part.columns):
        refuse_ragged([lists for part in pieces if use in part.columns for lists in part.columns[use].lists])
    refuse_totals([stretch for part in pieces for stretch in part.stretches])


def _left_out(truth: Part, table: InputTable, rows: Array) -> Part:
    names = list(columns_of(truth.roles, truth.reading.config.spec.id_role).values())
    others = replace(table, columns=table.columns.select(names)).take(from_numpy(rows))
    if (ids := _ids({name: others.ids(name) for name in names})) is not None:
        ids, rows = ids.drop_null(), rows[to_numpy(ids.is_valid())]
    return Part(truth.training, truth.reading, truth.table, len(rows), truth.roles, ids, {}, rows=rows)


def _id_columns(table: InputTable, reading: Reading, roles: Roles, role: str) -> dict[str, pa.ChunkedArray]:
    columns = {name: table.ids(name) for name in columns_of(roles, role).values()}
    for name, column in columns.items():
        if column.null_count and reading.config.match != "position":
            place = table.where(first(to_numpy(column.is_null())) or 0, name)
            raise RowError(place, f"the {role} is blank. Every row needs one to be matched by.")
    return columns


def _ids(columns: dict[str, pa.ChunkedArray]) -> pa.ChunkedArray | None:
    if len(columns) < 2:
        return next(iter(columns.values()), None)
    # Escaping keeps ("a|b", "c") apart from ("a", "b|c").
    texts = [column.cast(pa.string()) for column in columns.values()]
    escaped = [pc.replace_substring(pc.replace_substring(t, "\\", "\\\\"), "|", "\\|") for t in texts]
    return pc.binary_join_element_wise(*escaped, from_strings(["|"])[0])


def _split(part: Part) -> Iterator[Part]:
    """One part for each model and repeat, in the order in which they first appear."""
    naming = {use.role: column for use, column in part.columns.items() if use.role in ("model", "repeat")}
    if not naming:
        yield part
        return
    trainings = np.zeros(part.size, np.int32)
    for role, column in naming.items():
        if (row := first(column.data < 0)) is not None:
            raise RowError(part.where(row, column), f"the {role} is blank. Every row must say whose it is.")
        trainings = trainings * len(column.values or ()) + column.data
    count = np.count_nonzero(np.bincount(trainings))
    if count > MAX_TRAININGS:
        raise InputError(
            f"{part.table.name} holds {count:,} trainings (models times repeats), and the limit is {MAX_TRAININGS:,}."
            " Are `model` and `repeat` the right columns?"
        )
    part, pieces = rows_by_code(part, trainings)
    for rows in pieces.values():
        names = {role: (column.values or ())[column.data[rows[0]]] for role, column in naming.items()}
        yield part.take(part.training._replace(**names), rows)


def rows_by_code(part: Part, codes: Array) -> tuple[Part, dict[int, range | Array]]:
    """The part, made ready to be cut, and the rows of each code, in the order in which the codes first appear."""
    starts = np.flatnonzero(np.append(part.size > 0, codes[1:] != codes[:-1]))
    pieces: Iterable[range | Array] = map(range, starts, [*starts[1:], part.size])
    if np.count_nonzero(np.bincount(codes[starts])) < len(starts):
        part, order = _in_one_chunk(part), np.argsort(codes, kind="stable")
        pieces = sorted(np.split(order, np.flatnonzero(np.diff(codes[order])) + 1), key=lambda rows: rows[0])
    return part, {int(codes[rows[0]]): rows for rows in pieces}


def _in_one_chunk(part: Part) -> Part:
    """Arrow joins a column's chunks anew for every `take`."""

    def joined(cells: pa.ChunkedArray | None) -> pa.ChunkedArray | None:
        return None if cells is None else pa.chunked_array([whole(cells)])

    columns = {use: replace(column, cells=joined(column.cells)) for use, column in part.columns.items()}
    return replace(part, ids=joined(part.ids), columns=columns)
