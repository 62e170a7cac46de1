"""Labels and predictions that name classes, and scores for those classes."""

from collections import Counter
from dataclasses import replace

import numpy as np

from evalreport.align.classes import BLANK, UNKNOWN, Classes, listed_classes
from evalreport.align.columns import CompactColumn, distinct_in_first, read_categories, read_numbers
from evalreport.align.decoding import Cells, Decoding, either
from evalreport.align.facts import Seen, Survey
from evalreport.align.parts import Part
from evalreport.align.roles import Reading, Roles, Use, columns_of
from evalreport.arrays import first, recode
from evalreport.config.schema import MAX_CLASSES, Config
from evalreport.errors import InputError
from evalreport.files.faults import RowError
from evalreport.files.table import InputTable, Kind
from evalreport.tasks.classification import markers
from evalreport.tasks.classification.classes import TEXT_LABELS, found_classes, with_stored_type
from evalreport.tasks.classification.columns import check_width, checked_scores, per_class
from evalreport.tasks.classification.lists import holds_lists, may_be_one_hot, read_number_lists, read_one_hot
from evalreport.tasks.classification.patterns import is_unfit
from evalreport.text import quoted


class ClassDecoding(Decoding):
    """An answer is a class's position."""

    unknown_label_remedy = 'Correct it, or add it to `classes`. If it means "no label", list it under `ignore`.'

    def kind(self, use: Use) -> Kind:
        return "category" if use.role in ("label", "prediction") else "number"

    def column(self, table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | None:
        name = roles[use]
        if use.role not in ("label", "prediction"):
            return read_numbers(table, name)
        if use == Use("label") and (table.is_list(name) or may_be_one_hot(table, name)):
            if may_be_one_hot(table, name) and (column := read_one_hot(table, name, listed_classes(reading.config))):
                return column
            raise InputError(
                f'{table.name}: the label column "{name}" holds lists, but a {reading.config.task} task has one label a'
                " row. Set `task: multilabel`, or save each row's one label."
            )
        if use.role == "prediction" and reading.config.missing != "wrong":
            _check_answers_repeat(table, name)
        return replace(read_categories(table, name, use.role), typed_as_text=table.is_typed_text(name))

    def survey(self, part: Part) -> Survey:
        labels = part.columns.get(Use("label"))
        return Counter([Seen(part.training, part.table.name, TEXT_LABELS)] if labels and labels.typed_as_text else [])

    def answers(self, part: Part, role: str, classes: Classes) -> Cells:
        column = part.columns[Use(role)]
        codes = recode(column.data, [classes.find(value) for value in column.values or ()], BLANK)
        if codes.min(initial=0) >= 0:
            return Cells(codes)
        return Cells(codes, either(codes == BLANK), either(codes == UNKNOWN))

    def labels(self, part: Part, classes: Classes) -> Cells:
        return self.answers(part, "label", classes)

    def refuse_unknown_label(self, part: Part, row: int, classes: Classes) -> None:
        column = part.columns[Use("label")]
        raise RowError(
            part.where(row, column),
            f"the label {column.shown(row)} is not among the classes"
            f" {quoted(classes.values)}. {self.unknown_label_remedy}",
        )

    def predictions(self, part: Part, classes: Classes) -> Cells:
        cells = self.answers(part, "prediction", classes)
        labels = part.columns.get(Use("label"))
        # A loop that pads its labels may pad its predictions too.
        counted = ~labels.ignored if labels and labels.values is not None and labels.ignored is not None else True
        if cells.unknown is not None and (row := first(cells.unknown & counted)) is not None:
            self.check_invalid_answer(part, row, classes)
        return cells

    def check_invalid_answer(self, part: Part, row: int, classes: Classes) -> None:
        """Unless this refuses it, an answer that is no class counts as wrong."""


class ManyClassDecoding(ClassDecoding):
    """Any number of classes, with a score for each."""

    def kind(self, use: Use) -> Kind:
        return "verbatim" if use == Use("score") else super().kind(use)

    def column(self, table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | None:
        if use != Use("score"):
            return super().column(table, reading, roles, use)
        if not len(table) or holds_lists(table, roles[use], ",|; "):
            return read_number_lists(table, roles[use])
        if use in reading.named or not columns_of(roles, "prediction"):
            raise InputError(
                f'{table.name}: the column "{roles[use]}" holds no lists, but {reading.owner} needs a score for each'
                ' class. Name the columns with a pattern, such as `columns: {score: "p_{class}"}`. The probability of'
                " the predicted class alone has the role `confidence`."
            )
        return None  # one number a row cannot score several classes, and the column is only called "score"

    def survey(self, part: Part) -> Survey:
        patterns = part.reading.patterns if part.reading.config.classes is None else {}
        matched = (use for use in part.columns if use.of and use.role in patterns)
        unfit = (use for use in matched if is_unfit(part.reading, part.columns[use]))
        seen = super().survey(part) + markers.survey(part)
        return seen + Counter(Seen(part.training, part.table.name, use, unfit=True) for use in unfit)

    def classes(self, config: Config, seen: Survey) -> Classes:
        if listed := listed_classes(config):
            return listed
        classes = with_stored_type(found_classes(config, seen), seen)
        markers.refuse_markers(config, seen, classes)
        return classes

    def scores(self, part: Part, classes: Classes) -> Cells:
        if column := part.columns.get(Use("score")):
            check_width(part, column, classes)
            return checked_scores(part, column) if part.size else Cells(np.empty((0, len(classes))))
        each = [checked_scores(part, column) for column in per_class(part, "score", classes)]
        return Cells([np.asarray(one.values) for one in each], either(*(one.blank for one in each)))


def _check_answers_repeat(table: InputTable, name: str) -> None:
    """Answers that are mostly no class are refused in any case. In a long file, finding that out would take long."""
    rows = 4 * MAX_CLASSES
    if len(table) > 5 * rows and (count := distinct_in_first(table, name, rows)) > 2 * MAX_CLASSES:
        raise InputError(
            f'{table.name}: the first {rows:,} predictions in the column "{name}" have {count:,} different values, so'
            f" most are no class.\nIf these are scores, set `columns: {{score: {name}, prediction: null}}`. If they"
            " really are wrong answers, set `missing: wrong`."
        )
