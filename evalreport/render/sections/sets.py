"""Every test set side by side: what it holds, how far its scores have shifted, and each model's results on it."""

from collections.abc import Iterator
from dataclasses import replace

from evalreport.render import cells, words
from evalreport.render.addresses import address
from evalreport.render.blocks import Block, Cell, Column, Table
from evalreport.render.digits import digits
from evalreport.render.figures import figures
from evalreport.render.priority import baseline_and_notable, focus, headline_metrics
from evalreport.result import Result, SetInfo, Slice
from evalreport.text import capital

PRINTED_SETS = 60
PRINTED_ROWS = 16  # of the tables of all metrics together; beyond that, only the primary's is printed


def blocks(result: Result) -> Iterator[Block]:
    if not result.sets:
        return
    models = baseline_and_notable(result)
    metrics = list(dict.fromkeys([*headline_metrics(result), *result.shown]))
    yield _results(result, models, result.primary)
    yield from figures(result, "sets")
    if contents := _contents(result, models[: cells.SIDE_BY_SIDE]):
        yield contents
    for place, metric in enumerate(metrics[1:], 2):
        table = _results(result, models, metric)
        yield table if place * len(table.rows) <= PRINTED_ROWS else replace(table, printed=0)


def _name(result: Result, info: SetInfo) -> Cell:
    assert result.sets
    fitted = any(model.get("fitted_on") == info["name"] for model in result.models)
    roles = {"the main set": info["name"] == result.sets["main"], "chose the threshold": fitted}
    return Cell(words.clip(info["name"], 60), ", ".join(role for role, holds in roles.items() if holds))


def _results(result: Result, models: list[str], metric: str) -> Table:
    assert result.sets
    places: list[tuple[Slice | None, Cell, int]] = [
        (where, _name(result, info), info["rows"])
        for where, info in zip(result.set_slices, result.sets["sets"], strict=True)
    ]
    if result.is_mean_over_sets:
        is_count = result.metrics[metric]["kind"] == "count"
        places.insert(0, (None, Cell("Total" if is_count else "Mean", strong=True), result.rows))
    main = focus(result)
    lines = [
        ([replace(name, view=address(main, metric, where)), cells.count_cell(size)], metric, where)
        for where, name, size in places
    ]
    title = f"{words.label(result, metric)} on every set"
    hint = _hint(result) if metric == result.primary else words.gloss(result, metric)
    heads = [Column("Set", numeric=False), cells.size_column(result)]
    return replace(cells.side_by_side(result, title, hint, heads, lines, models), printed=PRINTED_SETS)


def _hint(result: Result) -> str:
    hint = f"Each set is judged on its own {words.units(result)}."
    if result.is_mean_over_sets:
        hint += " In the mean, a small set counts as much as a large one."
    if result.level and len(result.models) > 1:
        hint += " “Better” and “worse” mark changes beyond chance, allowing for the number of sets."
    return hint


def _contents(result: Result, models: list[str]) -> Table | None:
    """Only the columns that have something to say."""
    assert result.sets
    infos, names = result.sets["sets"], words.short_names(result, 14)
    columns: list[tuple[Column, list[Cell]]] = []
    if words.has_positive(result):
        shares = [Cell(cells.percent(info["classes"][1], sum(info["classes"]))) for info in infos]
        columns.append((Column(capital(words.class_gaps(result)["cls"]), "share of the set"), shares))
    if any(left_out := [info["unlabelled"] + info["dropped"] for info in infos]):
        columns.append((Column("Left out"), list(map(cells.count_cell, left_out))))
    for model in (model for model in models if model not in result.thresholds):
        if any(cuts := [info["thresholds"].get(model) for info in infos]):
            columns.append((Column("Threshold", names[model]), [Cell(words.threshold(cut)) for cut in cuts]))
    for model in models:
        if any(shifts := [result.estimate(model, "psi", where) for where in result.set_slices]):
            written = [cells.number_cell(row["value"], digits(result, "psi")) if row else Cell("") for row in shifts]
            columns.append((Column("PSI", names[model], model=model), written))
    if not columns:
        return None
    hint = "Sets that differ much in what they hold will differ in their results too."
    if "psi" in result.metrics:
        hint = (
            "PSI, the population stability index, is how far a model’s scores have shifted from those on the main set."
            " By the usual rule of thumb, below 0.1 is stable and above 0.25 is a large shift."
        )
    return Table(
        "How the sets differ",
        hint,
        [Column("Set", numeric=False), cells.size_column(result), *(column for column, _ in columns)],
        [
            [_name(result, info), cells.count_cell(info["rows"]), *(own[at] for _, own in columns)]
            for at, info in enumerate(infos)
        ],
        printed=PRINTED_SETS,
        rest="result.json",
    )
