"""Rates by group, and the gaps between them. It states what was measured, and judges nothing."""

from collections.abc import Iterator, Sequence

from evalreport import numerals
from evalreport.render import cells, theme, words
from evalreport.render.addresses import address, place_of
from evalreport.render.blocks import Block, Cell, Column, Table, Text
from evalreport.render.claims import two_rates
from evalreport.render.priority import baseline_and_notable
from evalreport.result import Estimate, Result, Slice
from evalreport.text import listed

RATES = ("selection_rate", "recall", "fpr")
MODELS = 3
PRINTED, LISTED = 24, 200  # lines of a table
_SCOPE = (
    "A gap is a fact about these {units} at this threshold. It does not say why the groups differ, or whether the "
    "difference is acceptable or lawful. To be selected is to be predicted {cls}."
)


def blocks(result: Result) -> Iterator[Block]:
    by_columns: dict[tuple[str, ...], list[str]] = {}
    for metric, info in result.metrics.items():
        if "groups" in info:
            by_columns.setdefault(tuple(info["groups"]), []).append(metric)
    if by_columns:
        yield Text(_SCOPE.format(units=words.units(result), **words.class_gaps(result)))
    for columns, metrics in by_columns.items():
        models = [model for model in baseline_and_notable(result) if result.estimate(model, metrics[0])]
        models = sorted(models, key=lambda model: model not in theme.featured(result))[:MODELS]
        yield _gaps(result, columns, metrics, models)
        yield _rates(result, columns, models)


def _gaps(result: Result, columns: Sequence[str], metrics: Sequence[str], models: Sequence[str]) -> Table:
    """Where the overall value is a mean over test sets, each set's own is shown, since only that has two groups."""
    rows = []
    for metric in metrics:
        found = [row for row in result.estimate_rows if row["metric"] == metric and row["model"] in models]
        overall = [row for row in found if not row["slice"]]
        found = overall if any("between" in row for row in overall) else found
        for row in sorted(found, key=lambda row: models.index(row["model"])):
            name = Cell(words.subject(result, row), words.direction(result, metric), view=address(row["model"], metric))
            value = cells.estimate_cell(result, place_of(row), flagged=True)
            rows.append([name, cells.marked_name(result, row["model"], 20), value, *_two_groups(result, row)])
    hint = (
        "The selection ratio is the lowest group’s selection rate over the highest. A gap is the highest rate minus "
        "the lowest; the odds gap is the larger of those in recall and in false positive rate."
    )
    if result.level:
        hint += " Chance alone spreads the rates of equal groups, and the intervals allow for that."
    heads = [Column("Measure", numeric=False), Column("Model", numeric=False), Column("Value")]
    heads += [Column("Lowest group", numeric=False), Column("Highest group", numeric=False)]
    title = f"Gaps by {words.clip(listed(columns), 80)}"
    return Table(title, hint, heads, rows, printed=PRINTED, footnotes=cells.footnotes(result, rows))


def _two_groups(result: Result, estimate: Estimate) -> list[Cell]:
    if not (pair := estimate.get("between")):
        return [Cell(numerals.UNDEFINED)] * 2
    rate = words.term(result, pair["rate"])
    ends = zip((pair["lowest"], pair["highest"]), two_rates(result, pair, estimate["slice"]), strict=True)
    return [Cell(words.group_name(group), f"{rate} {value}") for group, value in ends]


def _rates(result: Result, columns: Sequence[str], models: Sequence[str]) -> Table:
    def with_columns(where: Slice) -> bool:
        rest = {key: value for key, value in where.items() if key not in columns}
        return where.keys() >= set(columns) and (not rest or bool(result.estimate(models[0], gap, rest)))

    gap = next(metric for metric, info in result.metrics.items() if info.get("groups") == list(columns))
    groups = [info for info in result.slices if with_columns(info["slice"])]
    places = [(info, model) for info in groups for model in models][:LISTED]
    rows = [
        [
            Cell(words.group_name(info["slice"]), words.counted(result, info["n"])),
            cells.marked_name(result, model, 20),
            *(cells.estimate_cell(result, (model, rate, info["slice"], None)) for rate in RATES),
        ]
        for info, model in places
    ]
    return Table(
        f"Rates by {words.clip(listed(columns), 80)}",
        " ".join(f"{words.label(result, rate)}: {words.lowered(words.meaning(result, rate))}" for rate in RATES),
        [
            Column("Group", numeric=False),
            Column("Model", numeric=False),
            *(Column(words.label(result, rate)) for rate in RATES),
        ],
        rows,
        printed=PRINTED,
        total=len(groups) * len(models),
        footnotes=cells.footnotes(result, rows) + ([cells.OTHER_MODELS] if len(result.models) > MODELS else []),
    )
