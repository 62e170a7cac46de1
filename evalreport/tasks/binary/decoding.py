"""A binary task's columns: booleans for the classes, and one score, the positive class's."""

from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from evalreport.align.classes import Classes
from evalreport.align.columns import CompactColumn
from evalreport.align.decoding import Cells, either
from evalreport.align.facts import Survey, count_values, values_seen
from evalreport.align.parts import Part
from evalreport.align.roles import OVERRULED, Reading, Roles, Use, columns_of
from evalreport.config.schema import Config, Scale
from evalreport.errors import InputError
from evalreport.files.faults import RowError
from evalreport.files.table import InputTable
from evalreport.rows import Array, Output
from evalreport.spellings import is_numeric, value_key
from evalreport.tasks.binary.classes import binary_classes
from evalreport.tasks.classification.classes import added_up, labels_seen, with_stored_type
from evalreport.tasks.classification.columns import (
    Logits,
    are_probabilities,
    by_position,
    check_logits,
    check_width,
    checked_scores,
    no_column,
    not_logits,
)
from evalreport.tasks.classification.decoding import ClassDecoding
from evalreport.tasks.classification.lists import holds_lists, read_number_lists
from evalreport.text import quoted

_COMMONEST_ANSWERS = 10
_PREDICTION = Use("prediction")


class _Scores(NamedTuple):
    least: float
    highest_negative: float = -np.inf  # among the rows so predicted
    lowest_positive: float = np.inf


class BinaryDecoding(ClassDecoding):
    unknown_label_remedy = (
        'A binary task has two: correct it, or set `task: multiclass`. If it means "no label", list it under `ignore`.'
    )

    def scale(self, reading: Reading) -> Scale:
        return "probability" if Use("confidence") in reading.named else reading.keys.scores

    def check_roles(self, reading: Reading, file: str, roles: Roles) -> None:
        if Use("confidence") in roles and columns_of(roles, "score"):
            raise InputError(
                f"{file}: `confidence` goes with a predicted class, in place of scores. Name one of the two."
            )

    def column(self, table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | None:
        if use == Use("score") and holds_lists(table, roles[use]):
            return read_number_lists(table, roles[use])
        return super().column(table, reading, roles, use)

    def survey(self, part: Part) -> Survey:
        answers = count_values(part, _PREDICTION, _COMMONEST_ANSWERS) if _PREDICTION in part.columns else Counter()
        return super().survey(part) + answers

    def classes(self, config: Config, seen: Survey) -> Classes:
        holders = labels_seen(config, seen)
        _, file = next(iter(holders))
        if not (labels := added_up(holders.values())):
            raise InputError(f"{file}: every label is blank, so there is nothing to evaluate.")
        answers = added_up(values_seen(seen, "prediction")[_PREDICTION].values())
        return with_stored_type(binary_classes(config, labels, answers, file), seen)

    def check_invalid_answer(self, part: Part, row: int, classes: Classes) -> None:
        column, as_wrong = part.columns[_PREDICTION], part.reading.config.missing == "wrong"
        place = part.where(row, column)
        found = f"{column.shown(row)} is not one of the classes {quoted(classes.names)}."
        values = [value_key(value) for value in (column.values or ())[:100]]
        like_scores = all(map(is_numeric, values)) and any("." in value for value in values)
        if like_scores and (not as_wrong or len(values) > 3):
            raise RowError(
                place,
                f"{found} If these are scores, set `columns: {{score: {column.name}, prediction: null}}` on"
                f" {part.reading.owner}.",
            )
        if not as_wrong:
            raise RowError(place, f"{found} Correct it, or set `missing: wrong` to count such answers as mistakes.")

    def scores(self, part: Part, classes: Classes) -> Cells:
        """The positive class's, from one column or from one for each class."""
        column = part.of("score").get("")
        if column is None:
            found = by_position(part, "score", classes)
        elif column.data.ndim == 1 or column.data.shape[1] == 1:
            found = {1: CompactColumn(column.name, column.data.reshape(-1))}
        else:
            check_width(part, column, classes)
            found = {i: CompactColumn(column.name, column.data[:, i ^ classes.positive_first].copy()) for i in (0, 1)}
        if 1 not in found:
            raise no_column(part, "score", [classes.names[1]])
        positive = checked_scores(part, found[1])
        if 0 not in found or part.reading.keys.scores != "logit":
            return positive
        negative = checked_scores(part, found[0])  # the softmax of two logits is the sigmoid of their difference
        return Cells(
            np.subtract(positive.values, negative.values, dtype=np.float64), either(positive.blank, negative.blank)
        )

    def typed(self, answers: Array) -> Array:
        return np.asarray(answers == 1)

    def wrong_answers(self, truth: Array, classes: Classes) -> Array:
        return ~truth

    def finish(self, output: Output) -> Output:
        if output.confidence is None or output.predicted is None:
            return output
        scores = np.where(output.predicted, output.confidence, 1 - output.confidence)  # the other class has the rest
        return replace(output, scores=scores, confidence=None)

    def look(self, part: Part, output: Output, classes: Classes) -> _Scores | Logits | bool | None:
        """For logits, whether they are probabilities after all. For probabilities, how they fit the predictions."""
        columns = [column.data for column in part.of("score").values()]
        if output.scores is None or not columns or not len(output.scores):
            return None
        if output.scale == "logit":
            paired = sum(data[0].size for data in columns) == 2
            return are_probabilities(np.column_stack(columns)) if paired else Logits.of(output.scores)
        use = OVERRULED if OVERRULED in part.columns else _PREDICTION
        if output.scale == "raw" or use not in part.columns:
            return None
        if (least := output.scores.min()) < 0.5:
            return _Scores(least)
        scores = np.asarray(self.scores(part, classes).values)
        predicted = np.where(np.isnan(scores), -1, self.answers(part, use.role, classes).values)
        return _Scores(least, scores[predicted == 0].max(initial=-np.inf), scores[predicted == 1].min(initial=np.inf))

    def check_looks(self, part: Part, looks: list[Any]) -> None:
        if part.reading.scale == "logit":
            if singles := [look for look in looks if isinstance(look, Logits)]:
                check_logits(part, singles)
            elif all(looks):
                raise not_logits(part)
            return
        least, highest_negative, lowest_positive = zip(*looks, strict=True)
        if min(least) >= 0.5 and max(highest_negative) >= min(lowest_positive):
            name = next(iter(part.of("score").values())).name
            raise InputError(
                f"{part.table.name}: the scores of {part.training} are all 0.5 or more, and no threshold gives its"
                " predictions, so they look like the probability of the predicted class, not of the positive one.\nSet"
                f" `columns: {{confidence: {name}, score: null}}` on {part.reading.owner}. If they are the positive"
                " class's after all, set `columns: {prediction: null}` to let them decide."
            )

    def gives(self, fields: frozenset[str]) -> frozenset[str]:
        return frozenset({"predicted", "scores"}) if "confidence" in fields else fields

    def needs_cost(self, truth: Array, mistake: str) -> Array:
        return truth if mistake == "fn" else ~truth
