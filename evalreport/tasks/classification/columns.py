"""Which column, or which place in a list, belongs to which class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from evalreport.align.classes import BLANK, UNKNOWN, Classes
from evalreport.align.columns import CompactColumn
from evalreport.align.decoding import PROBABILITY_SLACK, Cells, numbers, probabilities
from evalreport.align.parts import Part
from evalreport.arrays import first, recode
from evalreport.errors import InputError
from evalreport.files.faults import RowError
from evalreport.rows import Array
from evalreport.spellings import FLAGS, in_order, is_na, is_numeric, value_key
from evalreport.text import quoted

_ROWS_TO_TELL = 30


def by_position(part: Part, role: str, classes: Classes) -> dict[int, CompactColumn]:
    # `{class}` stands for a class's name, where a mapping's keys are written as in the data.
    by_name = isinstance(part.reading.keys.columns.get(role), str)  # type: ignore[call-overload]
    for use, error in part.unreadable.items():
        if use.role == role and classes.find(use.of, by_name) >= 0:
            raise error
    found: dict[int, CompactColumn] = {}
    for text, column in part.of(role).items():
        position = classes.find(text, by_name)
        if position < 0 and not by_name:
            raise InputError(
                f'`columns.{role}` names "{text}", which is not one of the classes {quoted(classes.names)}.'
            )
        if position >= 0 and (other := found.setdefault(position, column)) is not column:
            raise InputError(
                f'{part.table.name}: the columns "{other.name}" and "{column.name}" both belong to the class'
                f' "{classes.names[position]}". List both under `classes`, or map each class to its column.'
            )
    return found


def per_class(part: Part, role: str, classes: Classes) -> list[CompactColumn]:
    found = by_position(part, role, classes)
    if lacking := [name for position, name in enumerate(classes.names) if position not in found]:
        raise no_column(part, role, lacking)
    return [found[position] for position in range(len(classes))]


def no_column(part: Part, role: str, lacking: list[str]) -> InputError:
    return InputError(
        f"{part.table.name}: {part.training} has no {role} column for the class {quoted(lacking)}. Its {role}"
        f" columns are {quoted(column.name for column in part.of(role).values())}. If the labels are codes for those"
        " names, map them with `classes: {0: name, …}`."
    )


def check_width(part: Part, column: CompactColumn, classes: Classes) -> None:
    if part.size and column.data.shape[1] != len(classes):
        raise InputError(
            f'{part.table.name}: the lists in "{column.name}" have {column.data.shape[1]} numbers, but there are'
            f" {len(classes)} classes ({quoted(classes.names)}). List all the classes under `classes`, in that order."
        )
    ordered = in_order(classes.values)
    as_text = classes.typed_as_text or not all(map(is_numeric, ordered))
    if part.reading.config.classes is None and ordered != sorted(ordered) and as_text:
        raise InputError(
            f'{part.table.name}: the lists in "{column.name}" may be in the order {quoted(ordered)} or, as scikit-learn'
            f" sorts, {quoted(sorted(ordered))}. List the classes under `classes`, in the lists' order."
        )


def checked_scores(part: Part, column: CompactColumn) -> Cells:
    if part.reading.keys.scores != "probability":
        return numbers(part, column)
    hint = f"If these are logits, set `scores: logit` on {part.reading.owner}; if they only rank, `scores: raw`."
    return probabilities(part, column, f"is not a probability.\n{hint}")


def flags(part: Part, column: CompactColumn) -> Array:
    """One class's column as 1, 0 and BLANK."""
    values = column.values or ()
    codes = recode(column.data, [BLANK if is_na(v) else FLAGS.get(value_key(v), UNKNOWN) for v in values], BLANK)
    if (row := first(codes == UNKNOWN)) is not None:
        advice = "Use 1 and 0, true and false, or yes and no. If it means that nobody knows, list it under `ignore`."
        if is_numeric(values[column.data[row]]):
            advice += " If these are scores, name them with `columns: {score: …}`."
        raise RowError(
            part.where(row, column), f"{column.shown(row)} does not say whether the row has the class. {advice}"
        )
    return codes


def are_probabilities(scores: Array) -> bool:
    """Whether every row lies in 0 to 1 and sums to 1. The first rows nearly always tell."""
    return all(_in_0_to_1(rows) and (np.abs(rows.sum(axis=1) - 1) <= 0.03).all() for rows in (scores[:100], scores))


def not_logits(part: Part) -> InputError:
    return InputError(
        f"{part.table.name}: the logits of {part.training} all lie in 0 to 1 and sum to 1, so they are probabilities"
        f" already, which a softmax would flatten.\nSet `scores: probability` on {part.reading.owner}."
    )


class Logits(NamedTuple):
    """Some rows of logits that each go through a sigmoid."""

    rows: int
    least: float
    most: float

    @classmethod
    def of(cls, scores: Array) -> "Logits":
        """The first rows nearly always leave 0 to 1, and then the others do not matter."""
        seen = scores if _in_0_to_1(scores[:100]) else scores[:100]
        return cls(len(scores), seen.min(initial=np.inf), seen.max(initial=-np.inf))


def check_logits(part: Part, looks: Sequence[Logits]) -> None:
    """A few logits may lie in 0 to 1 by chance, and a constant model's may too. Any others are probabilities."""
    rows, least, most = zip(*looks, strict=True)
    if sum(rows) >= _ROWS_TO_TELL and min(least) < max(most) and _in_0_to_1(np.array([min(least), max(most)])):
        raise InputError(
            f"{part.table.name}: the logits of {part.training} all lie in 0 to 1, so they look like probabilities,"
            f" which a sigmoid would squeeze into 0.5 to 0.73.\nSet `scores: probability` on {part.reading.owner}."
            " If they are logits after all, save their sigmoid, or set `scores: raw` to rank by them."
        )


def _in_0_to_1(scores: Array) -> bool:
    return bool(((scores >= -PROBABILITY_SLACK) & (scores <= 1 + PROBABILITY_SLACK)).all())
