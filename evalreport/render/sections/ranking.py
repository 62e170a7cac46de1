"""Whole experiments: the ranking, what drives it, and the spread over trainings and folds."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean, stdev

from evalreport.numerals import Digits
from evalreport.render import cells, words
from evalreport.render.blocks import Block, Cell, Column, Table, Text
from evalreport.render.digits import digits
from evalreport.render.figures import figures
from evalreport.render.priority import best_first
from evalreport.result import Result
from evalreport.text import listed

PRINTED = 8


def blocks(result: Result) -> Iterator[Block]:
    yield from figures(result, "ranking")
    names, primary = words.quoted_names(result), words.term(result, result.primary)
    for measure, models in result.frontiers.items():
        if len(result.models) > 1 and models:
            best = listed((names[model] for model in models), 8)
            yield Text(f"Not beaten on both {primary} and {words.term(result, measure)}: {best}.")
    tables = [_trainings(result), *(_folds(result, name) for name in dict.fromkeys(r["column"] for r in result.folds))]
    yield from (table for table in tables if table.rows)


def _trainings(result: Result) -> Table:
    write, found = digits(result, result.primary), {}
    for row in result.repeats:
        values = [value for value in row["values"] if value is not None]
        if row["metric"] == result.primary and len(values) > 1:
            mean, lowest, highest = (cells.number_cell(of(values), write) for of in (fmean, min, max))
            found[row["model"]] = [cells.count_cell(len(values)), mean, _spread(stdev(values), write), lowest, highest]
    hint = "A gap between two models that is smaller than the spread between trainings may be the luck of a seed."
    heads = "Trainings", "Mean", "Standard deviation", "Lowest", "Highest"
    return _table(result, "repeated trainings", hint, heads, found)


def _folds(result: Result, column: str) -> Table:
    write = digits(result, result.primary)
    found = {
        row["model"]: [
            cells.count_cell(row["folds"]),
            cells.estimate_cell(result, (row["model"], result.primary, None, None)),
            cells.number_cell(row["mean"], write),
            _spread(row["sd"], write),
        ]
        for row in result.folds
        if (row["metric"], row["column"]) == (result.primary, column)
    }
    hint = "Folds share training data, so their spread understates the uncertainty."
    heads = "Folds", "Pooled", "Mean of folds", "Standard deviation"
    return _table(result, f"the folds in {words.quote(column)}", hint, heads, found)


def _spread(deviation: float | None, write: Digits) -> Cell:
    """That of a percentage is in points."""
    return Cell(write.change(deviation).removeprefix("+"), value=deviation)


def _table(result: Result, over: str, hint: str, heads: Sequence[str], found: Mapping[str, list[Cell]]) -> Table:
    return Table(
        f"{words.label(result, result.primary)} over {over}",
        hint,
        [Column("Model", numeric=False), *map(Column, heads)],
        [[cells.model_cell(result, model), *found[model]] for model in best_first(result) if model in found],
        printed=PRINTED,
        rest="result.json",
    )
