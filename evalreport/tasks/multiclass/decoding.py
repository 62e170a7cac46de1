"""A multiclass task's columns: a class's position for each row, and scores that sum to 1 if they are probabilities."""

from functools import reduce
from operator import iadd

import numpy as np

from evalreport.align.classes import Classes
from evalreport.align.decoding import Cells, by_row, either
from evalreport.align.parts import Part
from evalreport.align.roles import Use
from evalreport.arrays import first
from evalreport.files.faults import RowError
from evalreport.rows import Array, Output
from evalreport.tasks.classification.columns import are_probabilities, flags, not_logits, per_class
from evalreport.tasks.classification.decoding import ManyClassDecoding


class MulticlassDecoding(ManyClassDecoding):
    notes_invalid_answers = False  # the metric `invalid` has a note of its own

    def labels(self, part: Part, classes: Classes) -> Cells:
        if Use("label") in part.columns:
            return super().labels(part, classes)
        hot = np.column_stack([flags(part, column) == 1 for column in per_class(part, "label", classes)])
        if (row := first(hot.sum(axis=1) > 1)) is not None:
            raise RowError(part.where(row), "this row has several labels. Correct it, or set `task: multilabel`.")
        return Cells(hot.argmax(axis=1), either(~by_row(hot)))

    def look(self, part: Part, output: Output, classes: Classes) -> bool | None:
        return are_probabilities(output.scores) if output.scores is not None and output.scale == "logit" else None

    def check_looks(self, part: Part, looks: list[bool]) -> None:
        if all(looks):
            raise not_logits(part)

    def scores(self, part: Part, classes: Classes) -> Cells:
        cells = super().scores(part, classes)
        if part.reading.keys.scores == "probability":
            _check_sums(part, cells.values)
        return cells

    def typed(self, answers: Array) -> Array:
        return answers.astype(np.int32, copy=False)

    def wrong_answers(self, truth: Array, classes: Classes) -> int:
        return len(classes)


def _check_sums(part: Part, values: Array | list[Array]) -> None:
    columns = values if isinstance(values, list) else list(values.T)
    sums = reduce(iadd, values, np.zeros(part.size)) if isinstance(values, list) else values.sum(1, np.float64)
    off = np.abs(sums - 1) > 0.01 + 1e-6
    if not off.any():
        return
    # Each number may be off by half its last digit, though a 0 cannot have been rounded up.
    half = 0.5 * 10.0 ** -max(map(_decimals, columns))
    above, below = half * sum(column > 0 for column in columns), half * len(columns)
    if (row := first(off & ((sums - 1 > above + 1e-6) | (1 - sums > below + 1e-6)))) is not None:
        raise RowError(
            part.where(row),
            f"the probabilities of the {len(columns)} classes sum to {sums[row]:.6g}, not 1.\nCheck"
            f" that every class has its column, and list the `classes` if another column was taken for one."
            f" If these are logits, set `scores: logit` on {part.reading.owner}; if"
            " they only rank, `scores: raw`.",
        )


def _decimals(column: Array) -> int:
    """How many decimals the numbers were written with, from 1 to 7."""
    return next((d for d in range(1, 7) if not (np.abs(column - column.round(d)) > 1e-7).any()), 7)
