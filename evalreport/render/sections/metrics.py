"""The main table: a row for each metric with one or two models, a row for each model with more."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

from evalreport.render import cells, words
from evalreport.render.addresses import address
from evalreport.render.blocks import Block, Cell, Column, Fact, Facts, Table
from evalreport.render.digits import digits
from evalreport.render.opening import overflow
from evalreport.render.priority import best_first, table_order
from evalreport.result import Result

PRINTED_MODELS, LISTED_MODELS = 12, 100
COLUMNS = 5  # of numbers with intervals, across a page; one more beside short names


def blocks(result: Result) -> Iterator[Block]:
    yield from overflow(result)
    overall = {row["metric"] for row in result.estimate_rows if row["slice"] is None and row["class"] is None}
    others = [metric for metric in result.metrics if metric in overall and metric not in result.shown]
    if len(result.models) <= 2:
        yield _by_metric(result, result.shown, _title(result))
        if others:
            yield replace(_by_metric(result, others, "All other metrics"), printed=0)
        return
    columns = COLUMNS + 1 if all(len(model["name"]) <= 16 for model in result.models) else COLUMNS
    for index, metrics in enumerate(_chunks(result.shown, columns)):
        table = _by_model(result, metrics, _title(result))
        yield replace(table, title=f"{table.title}, continued", hint="") if index else table
    yield Facts([Fact(words.label(result, m), words.meaning(result, m)) for m in result.shown])
    yield replace(_changes(result), printed=0)
    if others:
        yield replace(_by_model(result, others, "All other metrics"), printed=0)


def _title(result: Result) -> str:
    if main := words.set_name(result, None):
        return f"Results on the main set, {words.quote(main)}"
    return "Results averaged over the sets" if result.sets else f"Results on all {words.units(result)}"


def _chunks(metrics: Sequence[str], most: int) -> list[Sequence[str]]:
    size = ceil(len(metrics) / ceil(len(metrics) / most))
    return [metrics[start : start + size] for start in range(0, len(metrics), size)]


def _hint(result: Result) -> str:
    compared, parts = len(result.models) > 1, []
    if result.level:
        marked = "; “better” and “worse” mark differences from the baseline beyond chance" if compared else ""
        parts.append(f"Under each value is its {words.interval_name(result)}, the range of likely true values{marked}.")
    elif compared:
        parts.append("No intervals were computed, so any difference may be chance.")
    if guess := cells.guess(result):
        parts.append(f"The blind guess is what {guess} would score.")
    return " ".join(parts)


def _by_metric(result: Result, metrics: Sequence[str], title: str) -> Table:
    models, lines = best_first(result), []
    for metric in metrics:
        label, view = words.label(result, metric), address(models[-1], metric)
        name = Cell(label, words.gloss(result, metric), strong=metric == result.primary, view=view)
        lines.append(([name, *_guesses(result, [metric])], metric, None))
    heads = [Column("Metric", numeric=False), *([Column(cells.GUESS)] if result.trivial["values"] else [])]
    return cells.side_by_side(result, title, _hint(result), heads, lines, models)


def _guesses(result: Result, metrics: Sequence[str]) -> list[Cell]:
    """None if the task has no blind guess."""
    values = result.trivial["values"]
    return [cells.number_cell(values.get(metric), digits(result, metric)) for metric in metrics if values]


def _by_model(result: Result, metrics: Sequence[str], title: str) -> Table:
    guess = [[Cell(cells.GUESS), *guesses]] if (guesses := _guesses(result, metrics)) else []
    rows = cells.model_rows(result, table_order(result, PRINTED_MODELS)[:LISTED_MODELS], metrics)
    return Table(
        title,
        _hint(result),
        _metric_columns(result, metrics),
        [*guess, *rows],
        printed=len(guess) + PRINTED_MODELS,
        total=len(guess) + len(result.models),
        footnotes=cells.footnotes(result, rows),
    )


def _changes(result: Result) -> Table:
    rows = [
        [cells.model_cell(result, model), *(cells.change_cell(result, (model, m, None, None)) for m in result.shown)]
        for model in best_first(result)[1:LISTED_MODELS]
    ]
    units = words.units(result)
    hint = f"Each model minus the baseline on the same {units}: an interval that spans zero leaves the sign in doubt."
    columns = _metric_columns(result, result.shown)
    return Table("Changes from the baseline", hint, columns, rows, total=len(result.models) - 1)


def _metric_columns(result: Result, metrics: Sequence[str]) -> list[Column]:
    return [
        Column("Model", numeric=False),
        *(Column(words.label(result, m), words.direction(result, m)) for m in metrics),
    ]
