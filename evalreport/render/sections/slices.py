"""Where a model got worse, and every slice's result."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from evalreport.render import cells, words
from evalreport.render.addresses import address, address_of, place_of
from evalreport.render.blocks import Block, Cell, Column, Table, Text
from evalreport.render.figures import figures
from evalreport.render.priority import baseline_and_notable, failing_slices, focus, headline_metrics
from evalreport.result import Comparison, Estimate, GateResult, Result, SliceInfo
from evalreport.text import listed, plural

PRINTED_WORSE, LISTED_WORSE = 8, 100
PRINTED_SLICES, LISTED = 16, 200
DETAILED = 3  # slices with a table of their own; only the first is printed


def blocks(result: Result) -> Iterator[Block]:
    if not result.true_slices:
        return
    yield from _worse(result)
    for index, row in enumerate(failing_slices(result)[:DETAILED]):
        table = _one_slice(result, row)
        yield replace(table, printed=0) if index else table
    yield from figures(result, "slices")
    # Of many slices, a few in the config's order say nothing; the chart and the tables above have those that matter.
    primary = _all_slices(result, result.primary)
    yield primary if len(result.true_slices) <= PRINTED_SLICES else replace(primary, printed=0)
    for metric in headline_metrics(result)[1:] if len(result.true_slices) <= 60 else []:
        yield replace(_all_slices(result, metric), printed=0)


def remarks(info: SliceInfo) -> list[str]:
    return [text for text, applies in (("small", info["small"]), ("one class only", info["one_class"])) if applies]


def _worse(result: Result) -> Iterator[Table | Text]:
    """Only the slices that are shown to be worse, since among many about half lie lower by chance."""
    tried = plural(len(result.true_slices), "slice")
    if result.worse_slices:
        hint = f"Each loss is more than chance explains among {tried}. Other slices may lie lower, but within chance."
        yield _losses(result, result.worse_slices, "Slices that got worse, the strongest evidence first", hint)
    elif untested := [row for row in result.regressions if row["outcome"] is None]:
        hint = f"These were not tested, and among {tried} some lie lower by chance alone."
        yield _losses(result, untested, "Slices that lie lower", hint)
    elif result.regressions:
        yield Text(
            f"No slice is shown to be worse. Among {tried} some lie lower by chance alone, "
            "and an interval may even exclude zero."
        )


def _losses(result: Result, losses: Sequence[Comparison], title: str, hint: str) -> Table:
    """A row for each model and slice, with the first of its metrics."""
    names, several = words.short_names(result, 24), len(result.models) > 2
    by_slice = [list(rows) for _, rows in groupby(losses, lambda row: (row["model"], row["slice"], row["class"]))]
    rows = []
    for row, *further in by_slice[:LISTED_WORSE]:
        model, metric, where, cls = place = place_of(row)
        pair = (cells.estimate_cell(result, (name, metric, where, cls)) for name in (result.baseline, model))
        also = f"also {listed((words.term(result, other['metric']) for other in further), 3)}" if further else ""
        rows.append(
            [
                Cell(words.slice_name(where or {}), _size(result, result.estimate(*place)), view=address_of(row)),
                *([cells.marked_name(result, model, 24)] if several else []),
                Cell(words.subject(result, {**row, "slice": None}), also),
                *(replace(cell, note="") for cell in pair),
                cells.change_cell(result, place),
            ]
        )
    columns = [
        Column("Slice", numeric=False),
        *([Column("Model", numeric=False)] if several else []),
        Column("Metric", numeric=False),
        *map(Column, ("Baseline", "This model" if several else names[losses[0]["model"]], "Change")),
    ]
    return Table(title, hint, columns, rows, printed=PRINTED_WORSE, total=len(by_slice))


def _size(result: Result, estimate: Estimate | None) -> str:
    return words.counted(result, estimate["n"]) if estimate else ""


def _one_slice(result: Result, row: Comparison | GateResult) -> Table:
    model, where = row["model"], row["slice"]
    models, lines = list(dict.fromkeys([result.baseline, model])), []
    for metric in dict.fromkeys([row["metric"], *result.shown]):
        if any(result.estimate(name, metric, where) for name in models):
            label, view = words.label(result, metric), address(model, metric, where)
            lines.append(([Cell(label, words.direction(result, metric), view=view)], metric, where))
    title = words.quoted_names(result)[model] + words.scope(result, {"slice": where})
    hint = "Which metrics moved in this slice shows what kind of mistake is made there."
    return cells.side_by_side(result, title, hint, [Column("Metric", numeric=False)], lines, models)


def _all_slices(result: Result, metric: str) -> Table:
    main, models, lines = focus(result), baseline_and_notable(result), []
    for info in result.true_slices[:LISTED]:
        where = info["slice"]
        name = Cell(words.slice_name(where), ", ".join(remarks(info)), view=address(main, metric, where))
        lines.append(([name, cells.count_cell(info["n"])], metric, where))
    title = f"{words.label(result, metric)} in every slice"
    hint = (
        "A good total can hide a group that is served badly; in a small slice, trust the interval more than the value."
    )
    heads = [Column("Slice", numeric=False), cells.size_column(result)]
    table = cells.side_by_side(result, title, hint, heads, lines, models, with_change=False)
    return replace(table, total=len(result.true_slices))
