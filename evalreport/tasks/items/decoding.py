"""From the rows of a part to one for each unit, with its main value as the prediction and the others by name."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalreport.align.classes import Classes
from evalreport.align.columns import CompactColumn, without_data
from evalreport.align.decoding import Cells, Decoding, either
from evalreport.align.parts import TRUTH, Part
from evalreport.align.roles import TASK_ROLES, Use
from evalreport.arrays import first
from evalreport.buffers import from_numpy, to_numpy, whole
from evalreport.files.faults import RowError
from evalreport.rows import Array


class ItemDecoding(Decoding):
    def outputs(self, part: Part, roles: frozenset[str], classes: Classes) -> dict[Use, Cells]:
        main = part.columns[Use("prediction")].data
        values = {Use("value", name): Cells(column.data) for name, column in part.of("value").items()}
        return {Use("prediction"): Cells(main, either(np.isnan(main)))} | values

    def wrong_answers(self, truth: Array, classes: Classes) -> int:
        return 0

    def gives(self, fields: frozenset[str]) -> frozenset[str]:
        return frozenset({"predicted"})


@dataclass(frozen=True)
class Units:
    """The distinct ids of a part, in the order in which they first appear."""

    ids: pa.ChunkedArray | None
    of_row: Array  # each row's position among them
    first_rows: Array

    def __len__(self) -> int:
        return len(self.first_rows)

    def add(self, values: Array | None = None) -> Array:
        return np.bincount(self.of_row, values, len(self)).astype(np.float64, copy=False)


def units_of(part: Part, repeats_ids: bool = True) -> Units:
    if part.ids is None or not part.size or not repeats_ids:
        return Units(part.ids, np.arange(part.size), np.arange(part.size))
    # A unit's rows mostly follow one another, so only the first of each stretch is looked up.
    starts = np.flatnonzero(np.append(True, to_numpy(pc.not_equal(part.ids[1:], part.ids[:-1]))))
    coded = whole(part.ids.take(from_numpy(starts))).dictionary_encode()
    codes = to_numpy(coded.indices)
    is_new = np.append(True, np.diff(np.maximum.accumulate(codes)) > 0)
    return Units(
        pa.chunked_array([coded.dictionary]), np.repeat(codes, np.diff(starts, append=part.size)), starts[is_new]
    )


def folded(part: Part, units: Units, made: Mapping[Use, CompactColumn], kept: Array | None = None) -> Part:
    """With a row for each unit, or each that is `kept`, and the columns that the task `made` of its own."""
    columns = dict(made)
    for use, column in part.columns.items():
        if use.role == "measure" or (use.role == "custom" and column.data.dtype.kind == "f"):
            columns[use] = replace(column, data=units.add(column.data) / units.add())
        elif use.role == "feature" and _first_to_differ(units, column) is not None:
            columns[use] = without_data(column.name, len(units))
        elif use.role not in (*TASK_ROLES, "id"):
            if use.role != "example":
                _check_same(part, units, column)
            columns[use] = column.take(units.first_rows)
    roles = {use: name for use, name in part.roles.items() if use.role != "label"}
    if part.training == TRUTH or not (part.reading.config.truth or part.reading.is_truth):
        # A unit has no label of its own. This one says that it is among those to be judged.
        columns[Use("label")], roles[Use("label")] = CompactColumn("", np.zeros(len(units))), ""
    rows = units.first_rows
    if part.rows is not None:
        rows = rows + part.rows.start if isinstance(part.rows, range) else part.rows[rows]
    every = replace(part, size=len(units), ids=units.ids, roles=roles, columns=columns, rows=rows)
    return every if kept is None else every.take(part.training, np.flatnonzero(kept))


def _first_to_differ(units: Units, column: CompactColumn) -> int | None:
    """From the first row of its unit."""
    expected = column.data[units.first_rows[units.of_row]]
    return first((column.data != expected) & ~(np.isnan(column.data) & np.isnan(expected)))


def _check_same(part: Part, units: Units, column: CompactColumn) -> None:
    """A slice, weight or group describes the whole unit."""
    if (row := _first_to_differ(units, column)) is not None:
        unit, leading = part.reading.config.spec.unit, units.first_rows[units.of_row[row]]
        raise RowError(
            part.where(row, column),
            f"this row has {column.shown(row)}, but the same {unit} has {column.shown(leading)} at ",
            part.where(leading),
            f".\nThe {unit} is judged as a whole, so give its rows one value.",
        )
