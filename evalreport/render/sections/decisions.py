"""What the models decide at their thresholds, and how that moves with the threshold."""

from collections.abc import Iterator, Mapping

from evalreport import numerals
from evalreport.numerals import Digits
from evalreport.render import cells, theme, words
from evalreport.render.blocks import Block, Cell, Column, Matrices, Matrix, Table
from evalreport.render.digits import digits
from evalreport.render.facts import chosen
from evalreport.render.figures import figures
from evalreport.render.priority import table_order
from evalreport.render.sections.slider import COUNTS, RATES, in_full, matrix_texts, sliders
from evalreport.result import Result
from evalreport.text import listed

PRINTED = 12


def blocks(result: Result) -> Iterator[Block]:
    yield from _class_thresholds(result)
    rows = figures(result, "decisions")
    if any(result.estimate(model["name"], "tp") for model in result.models):
        writers = {metric: digits(result, metric) for metric in RATES if metric in result.metrics}
        yield from sliders(result, writers, [panel for row in rows for one in row.figures for panel in one.panels])
        yield from _matrices(result, writers)
        yield from _thresholds(result, writers)
    yield from rows


def _matrices(result: Result, writers: Mapping[str, Digits]) -> Iterator[Matrices]:
    names, matrices = words.short_names(result), []
    swept = {sweep["model"] for sweep in result.charts.get("sweeps", [])}
    for model in theme.featured(result):
        estimates = {metric: result.estimate(model, metric) for metric in (*COUNTS, *writers)}
        values = {metric: estimate["value"] if estimate else None for metric, estimate in estimates.items()}
        if values["tp"] is not None:
            cut = result.thresholds.get(model)
            shown = {"threshold": words.threshold(cut)} if cut or model in swept else {}
            matrices.append(Matrix(model, names[model], matrix_texts(values, writers) | shown))
    if not matrices:
        return
    negative, positive = cells.class_names(result, 30).values()
    hint = (
        f"Shares are of each true class. A false positive is “{negative}” taken for “{positive}”, "
        "and a false negative the reverse."
    )
    if words.in_first_training(result):
        hint += " Counts and rates are each a mean over the trainings, so a rate need not follow from the counts."
    labels = {metric: words.label(result, metric) for metric in writers}
    yield Matrices("Confusion matrices", hint, negative, positive, labels, matrices)


def _thresholds(result: Result, writers: Mapping[str, Digits]) -> Iterator[Table]:
    if not any(model["rule"] for model in result.models):
        return
    infos, order = {model["name"]: model for model in result.models}, table_order(result, PRINTED)
    rows = [
        [name, Cell(_exact(result, model)), *rates]
        for model, (name, *rates) in zip(order, cells.model_rows(result, order, list(writers)), strict=True)
    ]
    names, ways = words.quoted_names(result), dict[str, list[str]]()
    for model in order:
        ways.setdefault(chosen(infos[model]), []).append(names[model])
    yield Table(
        "Thresholds to deploy" + words.in_first_training(result),
        "Count a row as positive if its score is at least the threshold; expect results within these intervals, "
        "since a rule that is just met here can be missed on new rows.",
        [Column("Model", numeric=False), Column("Threshold"), *(Column(words.label(result, m)) for m in writers)],
        rows,
        printed=PRINTED,
        rest="result.json",
        footnotes=[
            *(f"For {listed(models)}: {how}." for how, models in ways.items()),
            *cells.footnotes(result, rows),
        ],
    )


def _exact(result: Result, model: str) -> str:
    value = result.thresholds.get(model)
    return in_full(value) if isinstance(value, float) else words.threshold(value)


def _class_thresholds(result: Result) -> Iterator[Table]:
    names = words.short_names(result, 20)
    found = {model: cuts for model in theme.featured(result) if isinstance(cuts := result.thresholds.get(model), dict)}
    if found:
        write = numerals.digits_for("amount", [cut for cuts in found.values() for cut in cuts.values()])
        yield Table(
            "Thresholds by class",
            "A row gets a class if its score for that class is at least the threshold; result.json has every digit.",
            [Column("Class", numeric=False), *(Column(names[model], model=model) for model in found)],
            [
                [Cell(info["name"]), *(cells.number_cell(cuts.get(info["name"]), write) for cuts in found.values())]
                for info in result.classes[:200]
            ],
            printed=PRINTED,
            total=len(result.classes),
            rest="result.json",
        )
