"""One training's predictions in the evaluation's row order, and what is done about those that are missing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalreport.align.classes import Classes
from evalreport.align.decoding import Cells, either, numbers
from evalreport.align.joined import absent, gather, marked
from evalreport.align.matching import Match
from evalreport.align.parts import InAll, Part
from evalreport.align.roles import Use
from evalreport.arrays import count_codes, first
from evalreport.files.faults import RowError
from evalreport.rows import Array, Output
from evalreport.text import plural_of

_PREDICTION = Use("prediction")


@dataclass(frozen=True)
class DecodedOutput:
    """A training's checked columns, in its own row order."""

    part: Part
    cells: dict[Use, Cells]

    def gaps(self, rows: Array | None, but: Use | None = None) -> Array | None:
        """The rows that are absent or hold a blank."""
        return either(absent(rows), *(marked(cells.blank, rows) for use, cells in self.cells.items() if use != but))

    @property
    def beyond_answer(self) -> list[Use]:
        """What a made-up wrong answer cannot stand for."""
        return [use for use in self.cells if use.role not in ("prediction", "value")]


def decoded(part: Part, roles: frozenset[str], classes: Classes) -> DecodedOutput:
    cells = part.reading.decoding.outputs(part, roles, classes)
    for name, column in part.of("measure").items():
        cells[Use("measure", name)] = numbers(part, column)
    return DecodedOutput(part, cells)


def refuse_gaps(one: DecodedOutput, parts: Sequence[Part], match: Match, labelled: Array | None) -> None:
    """Under `missing: error`, any gap. Under `wrong`, those that no wrong answer can fill."""
    part, rows = one.part, match.rows[one.part.training]
    as_wrong = part.reading.config.missing == "wrong"
    if as_wrong and not one.beyond_answer:
        return
    gaps = one.gaps(rows, but=_PREDICTION if as_wrong else None)
    if gaps is None or (row := first(gaps := gaps if labelled is None else gaps & labelled)) is None:
        return
    spec = part.reading.config.spec
    units = plural_of(spec.unit)
    own, in_all = match.row_in(part, row), InAll("missing", part.training, int(gaps.sum()), units=units)
    uses = one.beyond_answer if as_wrong else list(one.cells)
    use = next(u for u in uses if own < 0 or ((blank := one.cells[u].blank) is not None and blank[own]))
    found: tuple[object, ...]
    if own < 0:
        lacks = f"{part.table.name}: {part.training} has no row for {match.name(row)}"
        found = f"{lacks}, which is at ", match.where(parts, row), "."
    else:
        role = use.role if use in part.roles or use.of else "score"  # a unit's prediction comes from its rows' scores
        found = part.where(own, part.columns.get(use)), f"the {role} of {part.training} is empty for {match.name(row)}."
    if as_wrong:
        off = f", or judge the predictions alone with `columns: {{{use.role}: null}}`"
        raise RowError(
            *found,
            in_all,
            f"`missing: wrong` can make up a wrong answer, but not a {use.role}. Set `missing: drop`"
            f"{off if _PREDICTION in one.cells and use.role != 'measure' else ''}.",
        )
    can_be_wrong = not one.beyond_answer and spec.can_be_wrong
    raise RowError(
        *found,
        in_all,
        f"Set `missing: drop` to leave such {units} out for every model"
        f"{', or `missing: wrong` to count them as mistakes' if can_be_wrong else ''}.",
    )


def output(one: DecodedOutput, rows: Array | None, truth: Array, classes: Classes) -> Output:
    """`rows` are the part's rows that are evaluated. Any gap among them counts as wrong."""
    values = {use: gather(cells.values, rows) for use, cells in one.cells.items()}
    decoding, predicted = one.part.reading.decoding, values.get(_PREDICTION)
    if predicted is not None:
        predicted = decoding.typed(predicted)
        if (wrong := either(one.gaps(rows), marked(one.cells[_PREDICTION].unknown, rows))) is not None:
            predicted = predicted.copy(order="K")
            predicted[wrong] = decoding.wrong_answers(truth[wrong], classes)
            values |= {use: np.where(wrong, 0, data) for use, data in values.items() if use.role == "value"}
    return decoding.finish(
        Output(
            model=one.part.training.model,
            scale=one.part.reading.scale,
            scores=values.get(Use("score")),
            predicted=predicted,
            confidence=values.get(Use("confidence")),
            values={use.of: data for use, data in values.items() if use.role == "value"},
            measures={use.of: np.asarray(data, np.float64) for use, data in values.items() if use.role == "measure"},
        )
    )


def invalid_answers(one: DecodedOutput, rows: Array | None) -> Counter[str]:
    """The answers that are no class, among the rows that are evaluated."""
    column = one.part.columns.get(_PREDICTION)
    unknown = marked(one.cells[_PREDICTION].unknown, rows) if _PREDICTION in one.cells else None
    if unknown is None or column is None or column.values is None:
        return Counter()
    if column.cells is not None:
        return Counter({"a list with a label that is no class": int(unknown.sum())})
    counts = count_codes(gather(column.data, rows)[unknown], len(column.values))
    return Counter({column.values[i]: int(counts[i]) for i in np.flatnonzero(counts)})
