"""How a task's columns become its rows. The defaults suit a task whose labels and predictions are numbers."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from evalreport.align.classes import Classes
from evalreport.align.columns import CompactColumn, read_numbers
from evalreport.align.parts import Part
from evalreport.align.roles import Reading, Roles, Use
from evalreport.arrays import first
from evalreport.config.schema import Config, Scale
from evalreport.files.faults import RowError
from evalreport.files.table import InputTable, Kind
from evalreport.result import Finding
from evalreport.rows import Array, Output
from evalreport.spellings import is_numeric

if TYPE_CHECKING:
    from evalreport.align.facts import Survey
    from evalreport.align.rows import Counts


LARGEST = 1e70
PROBABILITY_SLACK = 1e-4  # fastText writes up to 1.00001


@dataclass(frozen=True)
class Cells:
    values: Array | list[Array]  # a list holds a matrix's columns, which are copied once, when the rows are known
    blank: Array | None = None  # None if no row is
    unknown: Array | None = None  # the rows that name something that is no class
    partly_blank: Array | None = None  # of labels for each class: the rows with a blank that `ignore` did not make


class Decoding:
    """Its methods come in the order of their use. They see the roles label, prediction, score and confidence."""

    amounts: tuple[str, ...] = ()  # the roles whose columns a spreadsheet may end with a total
    notes_invalid_answers = True
    header_example = "`header: [label, score]`"
    repeated_id_advice = ""  # before the advice that holds for every task

    def kind(self, use: Use) -> Kind:
        """How to parse the column."""
        return "number"

    def scale(self, reading: Reading) -> Scale:
        return reading.keys.scores

    def header_advice(self, header: Sequence[str]) -> str:
        """For a file that lacks a column."""
        like_data = len(header) == 1 or any(map(is_numeric, header))
        return f" If the file has no header, name its columns: {self.header_example}." if like_data else ""

    def check_roles(self, reading: Reading, file: str, roles: Roles) -> None:
        """Refuses roles that do not go together."""

    def check_row_filter(self, table: InputTable, reading: Reading, roles: Roles) -> None:
        """Refuses a `where` that leaves out more than can have been meant."""

    def column(self, table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | None:
        """In its compact form, or None to leave it alone."""
        return read_numbers(table, roles[use])

    def survey(self, part: Part) -> Survey:
        """What `classes` must know of a part, beyond which columns it has and how often each label occurs."""
        return Counter()

    def classes(self, config: Config, seen: Survey) -> Classes:
        return Classes((), ())

    def repeats_ids(self, config: Config) -> bool:
        """Whether a unit may have several rows."""
        return False

    def fold(self, config: Config, parts: Sequence[Part], counts: Counts) -> Sequence[Part]:
        """The parts with one row for each unit. All rows of a unit are among them, also on a cluster."""
        return parts

    def labels(self, part: Part, classes: Classes) -> Cells:
        return _amounts(part, part.columns[Use("label")])

    def refuse_unknown_label(self, part: Part, row: int, classes: Classes) -> None:
        """For a row that `labels` marked as unknown."""

    def outputs(self, part: Part, roles: frozenset[str], classes: Classes) -> dict[Use, Cells]:
        cells = {}
        if "prediction" in roles:
            cells[Use("prediction")] = self.predictions(part, classes)
        if "score" in roles:
            cells[Use("score")] = self.scores(part, classes)
        if "confidence" in roles:
            fault = "is not a probability, which a `confidence` must be."
            cells[Use("confidence")] = probabilities(part, part.columns[Use("confidence")], fault)
        return cells

    def predictions(self, part: Part, classes: Classes) -> Cells:
        return _amounts(part, part.columns[Use("prediction")])

    def scores(self, part: Part, classes: Classes) -> Cells:
        return _amounts(part, part.columns[Use("score")])

    def typed(self, answers: Array) -> Array:
        """Labels or predictions in the type that the task's rows hold."""
        return answers

    def known(self, labels: Array) -> Array | None:
        """Where a row has several labels: which of them are known, unless all are."""
        return None

    def wrong_answers(self, truth: Array, classes: Classes) -> Array | int:
        """What stands for these rows' missing predictions under `missing: wrong`."""
        raise NotImplementedError

    def finish(self, output: Output) -> Output:
        return output

    def gives(self, fields: frozenset[str]) -> frozenset[str]:
        """Which of an Output's fields are filled after `finish`, given those that were before."""
        return fields

    def needs_cost(self, truth: Array, mistake: str) -> Array | None:
        """The rows on which "fp" or "fn" can happen, or None for all."""
        return None

    def look(self, part: Part, output: Output, classes: Classes) -> Any:
        """The little that `check_looks` must know of these rows' scores, if anything."""

    def check_looks(self, part: Part, looks: list[Any]) -> None:
        """Refuses scores that are not what the config says. It gets a look from each partition."""

    def check_counts(self, parts: Sequence[Part], counts: Counts) -> None:
        """Refuses what only all rows together show. The parts may be headers alone."""

    def findings(self, counts: Counts) -> list[Finding]:
        return []


def either(*masks: Array | None) -> Array | None:
    """The rows in any of the masks, or None if there are none."""
    held = [mask for mask in masks if mask is not None and mask.any()]
    return reduce(np.logical_or, held) if held else None


def numbers(part: Part, column: CompactColumn, low: float = -np.inf, high: float = np.inf, fault: str = "") -> Cells:
    """Finite numbers within bounds. `fault` completes the sentence about one that is not."""
    data = column.data
    least, most = data.min(initial=np.inf), data.max(initial=-np.inf)
    if low <= least and most <= high and least > -np.inf and most < np.inf:  # a NaN fails each of these
        return Cells(data)
    wrong = np.isinf(data) | (data < low) | (data > high)
    if (row := first(by_row(wrong))) is not None:
        value = np.atleast_1d(data[row])[np.atleast_1d(wrong[row])][0]
        fault = "is not a finite number. Correct it or leave it blank." if np.isinf(value) else fault
        raise RowError(part.where(row, column), f"{str(value).removesuffix('.0')} {fault}")
    return Cells(data, either(by_row(np.isnan(data))))


def probabilities(part: Part, column: CompactColumn, fault: str) -> Cells:
    """Those just outside 0 to 1 stay as they are, so that their order does too. The losses clip them."""
    return numbers(part, column, -PROBABILITY_SLACK, 1 + PROBABILITY_SLACK, fault)


def by_row(mask: Array) -> Array:
    return mask if mask.ndim == 1 else np.asarray(mask.any(axis=1))


def _amounts(part: Part, column: CompactColumn) -> Cells:
    fault = f"is beyond ±{LARGEST:g}, where squared errors overflow. Correct it or leave it blank."
    return numbers(part, replace(column, data=np.asarray(column.data, np.float64)), -LARGEST, LARGEST, fault)
