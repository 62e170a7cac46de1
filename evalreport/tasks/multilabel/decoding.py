"""A multilabel task's columns: a flag for each row and class, from lists or from a column for each class."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from evalreport.align.classes import BLANK, UNKNOWN, Classes, listed_classes
from evalreport.align.columns import CompactColumn
from evalreport.align.decoding import Cells, by_row, either
from evalreport.align.facts import Seen, Survey, values_seen
from evalreport.align.joined import gather
from evalreport.align.parts import Part
from evalreport.align.roles import Reading, Roles, Use
from evalreport.arrays import recode
from evalreport.buffers import to_numpy
from evalreport.config.schema import Config
from evalreport.errors import InputError
from evalreport.files.faults import RowError
from evalreport.files.table import InputTable, Kind
from evalreport.label_sets import as_flags, as_sets, members
from evalreport.metrics.classes import MANY_CLASSES
from evalreport.rows import Array, Output
from evalreport.spellings import value_key
from evalreport.tasks.classification.columns import Logits, check_logits, check_width, flags, per_class
from evalreport.tasks.classification.decoding import ManyClassDecoding
from evalreport.tasks.classification.lists import read_label_lists
from evalreport.text import quoted

_LISTS = (Use("label"), Use("prediction"))
_FLAGS, _EVERY_CLASS = "flags", "every class"  # roles in the survey


class MultilabelDecoding(ManyClassDecoding):
    def kind(self, use: Use) -> Kind:
        return "verbatim" if use in _LISTS else super().kind(use)

    def column(self, table: InputTable, reading: Reading, roles: Roles, use: Use) -> CompactColumn | None:
        if use in _LISTS:
            is_truth, config = use.role == "label", reading.config
            column = read_label_lists(
                table, roles[use], listed_classes(config), is_truth, config.ignore if is_truth else ()
            )
            return replace(column, typed_as_text=column.values is not None and table.is_typed_text(roles[use]))
        return super().column(table, reading, roles, use)

    def survey(self, part: Part) -> Survey:
        seen = super().survey(part)
        for name, column in part.of("label").items():
            for flag in _zero_and_minus_one(column, is_per_class=bool(name)):
                seen[Seen(part.training, part.table.name, Use(_FLAGS, name), flag)] = 1
        answers = (item for item in part.columns.items() if item[0].role in ("label", "prediction", "score"))
        if any(use.of or column.values is None for use, column in answers):
            seen[Seen(part.training, part.table.name, Use(_EVERY_CLASS))] = 1
        return seen

    def classes(self, config: Config, seen: Survey) -> Classes:
        classes = super().classes(config, seen)
        for use, holders in values_seen(seen, _FLAGS).items():
            for (_, file), found in holders.items():
                if len(found) > 1 and (not use.of or classes.find(use.of, name_first=True) >= 0):
                    whose = f' of the class "{use.of}"' if use.of else ""
                    raise InputError(
                        f"{file}: the labels{whose} hold both 0 and -1.\nIf -1 means that nobody knows, set"
                        " `ignore: [-1]` to leave those cells out. If it means no, write 0 for it."
                    )
        # Beside a value for every class, a flag for each costs little.
        return replace(classes, as_sets=len(classes) > MANY_CLASSES and not values_seen(seen, _EVERY_CLASS))

    def answers(self, part: Part, role: str, classes: Classes) -> Cells:
        column = part.columns.get(Use(role))
        if column is not None and column.values is not None:
            cells = _from_lists(column, classes)
            return replace(cells, blank=either(cells.blank, column.ignored))
        values: Array | list[Array]
        if column is None:
            columns = per_class(part, role, classes)
            codes = [flags(part, column) for column in columns]
            values, blanks = [own == 1 for own in codes], [own == BLANK for own in codes]
            ignored = [column.ignored for column in columns]
        else:
            check_width(part, column, classes)
            values, blanks = column.data == 1, list(np.isnan(column.data).T)
            ignored = (
                [None] * len(blanks)
                if column.ignored is None
                else list(np.broadcast_to(column.ignored.T, column.data.T.shape))
            )
        # Beside a truth file, a model's labels are only compared with it.
        if (
            (gaps := either(*blanks)) is None
            or role != "label"
            or (part.reading.config.truth and not part.reading.is_truth)
        ):
            return Cells(values, gaps)
        unknown = np.column_stack(blanks)
        unexplained = either(
            *(blank if skip is None else blank & ~skip for blank, skip in zip(blanks, ignored, strict=True))
        )
        return Cells(
            np.where(unknown, np.int8(BLANK), gather(values, None)),
            either(~by_row(~unknown)),
            partly_blank=unexplained,
        )

    def typed(self, answers: Array) -> Array:
        return answers if answers.dtype in (bool, object) else np.asfortranarray(answers == 1)

    def known(self, labels: Array) -> Array | None:
        return None if labels.dtype in (bool, object) else np.asfortranarray(labels != BLANK)

    def check_invalid_answer(self, part: Part, row: int, classes: Classes) -> None:
        column = part.columns[Use("prediction")]
        if part.reading.config.missing != "wrong":
            raise RowError(
                part.where(row, column),
                f"{column.shown(row)} holds a label that is not one of the classes"
                f" {quoted(classes.names)}. List all the classes under `classes`, or set `missing: wrong` to count such"
                " answers as mistakes.",
            )

    def look(self, part: Part, output: Output, classes: Classes) -> Logits | None:
        return Logits.of(output.scores) if output.scores is not None and output.scale == "logit" else None

    def check_looks(self, part: Part, looks: list[Logits]) -> None:
        check_logits(part, looks)

    def wrong_answers(self, truth: Array, classes: Classes) -> Array:
        wrong = ~as_flags(truth, len(classes))
        return as_sets(*members(wrong), len(truth)) if classes.as_sets else wrong


def _zero_and_minus_one(column: CompactColumn, is_per_class: bool) -> set[str]:
    """Those of the two that a column of flags holds. Either may mean no, but not both."""
    if column.values is None:
        return {flag for flag in ("0", "-1") if (column.data == int(flag)).any()}
    keys = map(value_key, column.values if is_per_class else ())
    return {key for code, key in enumerate(keys) if key in ("0", "-1") and (column.data == code).any()}


def _from_lists(column: CompactColumn, classes: Classes) -> Cells:
    count = len(column.data)
    rows = np.repeat(np.arange(count), np.maximum(column.data, 0))
    codes = recode(to_numpy(pc.list_flatten(column.cells)), list(map(classes.find, column.values or ())), BLANK)
    if classes.as_sets:
        answers = as_sets(rows[codes >= 0], codes[codes >= 0], count)
    else:
        answers = np.zeros((count, len(classes)), bool, order="F")
        answers[rows[codes >= 0], codes[codes >= 0]] = True
    unknown = np.bincount(rows[codes == UNKNOWN], minlength=count) > 0
    return Cells(answers, either(column.data < 0), either(unknown))
