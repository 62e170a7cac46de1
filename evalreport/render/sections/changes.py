"""The rows that each model fixed and broke, against the baseline."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from evalreport import numerals
from evalreport.numerals import Digits
from evalreport.render import cells, words
from evalreport.render.addresses import address
from evalreport.render.blocks import Block, Cell, Column, Table
from evalreport.render.priority import failing_slices, focus, notable_first, table_order
from evalreport.result import ChangedRow, Changes, Result
from evalreport.text import capital

PRINTED = 8
DETAILED = 6  # models with tables of their own; only the one that page 1 is about is printed
DETAILED_SLICES = 2  # with their broken rows; only the first is printed
_HEADS = {"broke": ("Fixed", "Broken", "Share broken"), "lost": ("Won", "Lost", "Share lost")}


def blocks(result: Result) -> Iterator[Block]:
    by_model = {changes["model"]: changes for changes in result.changes}
    ordered = [by_model[model] for model in table_order(result, 1 + PRINTED) if model in by_model]
    if not ordered:
        return
    yield _overview(result, ordered)
    main, names = focus(result), words.quoted_names(result)
    for model in [model for model in notable_first(result) if model in by_model][:DETAILED]:
        changes = by_model[model]
        worst = broken_rows(result, changes, changes["worst"], changes["broke"], names[model])
        for table in (_where(result, changes, names[model]), worst, _best(result, changes, names[model])):
            if table.rows:
                yield table if model == main else replace(table, printed=0)
    for index, row in enumerate(failing_slices(result)[:DETAILED_SLICES]):
        counts = by_model[row["model"]]["slices"] if row["model"] in by_model else []
        for count in counts:
            if count["slice"] == row["slice"] and count.get("worst"):
                whose = names[row["model"]] + words.scope(result, {"slice": row["slice"]})
                table = broken_rows(result, by_model[row["model"]], count["worst"], count["broke"], whose)
                said_above = count["worst"] == by_model[row["model"]]["worst"][: len(count["worst"])]
                yield replace(table, printed=0) if index or said_above else table


def _overview(result: Result, ordered: list[Changes]) -> Table:
    units, rows = words.units(result), []
    metric, tolerance = ordered[0].get("metric"), ordered[0]["tolerance"]
    for changes in ordered:
        model, fixed, broke = changes["model"], changes["fixed"], changes["broke"]
        if metric:
            counts = [cells.count_cell(count) for count in (fixed, result.rows - fixed - broke, broke)]
        else:
            net = Cell(Digits(0).change(fixed - broke), value=fixed - broke)
            counts = [cells.count_cell(fixed), cells.count_cell(broke), net]
        rows.append([cells.model_cell(result, model), *counts, _share(broke, result.rows)])
    if metric:
        title, heads = "Wins, ties and losses against the baseline", ("Won", "Tied", "Lost", "Share lost")
        hint = f"Each {result.unit} is compared by its own {words.term(result, metric)}."
    else:
        title, heads = f"{capital(units)} fixed and broken", ("Fixed", "Broken", "Net", "Share broken")
        hint = f"Fixed {units} were wrong under the baseline and are now right, broken {units} the reverse."
    right = f"A row counts as right if its error is at most {numerals.number(tolerance)}."
    return Table(
        title + words.in_first_training(result),
        f"{hint} People notice what got worse even when the total improves.",
        [Column("Model", numeric=False), *map(Column, heads)],
        rows,
        printed=PRINTED,
        rest="result.json",
        footnotes=[] if tolerance is None else [right],
    )


def _best(result: Result, changes: Changes, whose: str) -> Table:
    table = broken_rows(result, changes, changes.get("best", []), changes["fixed"], whose)
    hint = f"These {words.units(result)} show what it does better."
    return replace(table, title=f"The largest gains of {whose}", hint=hint)


def _share(count: int, rows: int) -> Cell:
    return Cell(cells.percent(count, rows), value=count / rows)


def _where(result: Result, changes: Changes, name: str) -> Table:
    _, verb = words.change_verbs(result)
    return Table(
        f"Where {name} {verb} {words.units(result)}",
        "A slice with far more than the overall share is the place to look for a cause.",
        [Column("Slice", numeric=False), cells.size_column(result), *map(Column, _HEADS[verb])],
        [
            [
                Cell(words.slice_name(row["slice"]), view=address(changes["model"], slice=row["slice"])),
                *map(cells.count_cell, (row["n"], row["fixed"], row["broke"])),
                _share(row["broke"], row["n"]),
            ]
            for row in [row for row in changes["slices"] if row["broke"]][:5]
        ],
    )


def _values(result: Result, metric: str, rows: Sequence[ChangedRow]) -> Iterator[list[Cell]]:
    pairs = [(float(row["before"] or 0), float(row["after"] or 0)) for row in rows]
    write = numerals.digits_for(result.metrics[metric]["kind"], [value for pair in pairs for value in pair])
    for before, after in pairs:
        change = Cell(write.change(after - before), value=after - before)
        yield [cells.number_cell(before, write), cells.number_cell(after, write), change]


def broken_rows(result: Result, changes: Changes, worst: Sequence[ChangedRow], total: int, whose: str) -> Table:
    """The `worst` of a `total` of broken rows: those of a model, or of one of its slices or classes."""
    labelled = any(row["truth"] is not None for row in worst)
    examples = list(worst[0]["examples"]) if worst else []
    columns = [Column(capital(result.unit), numeric=False)]
    rows = [[Cell(words.clip(row["id"], 80))] for row in worst]
    if labelled:
        columns += [Column("Truth", numeric=False), Column("Now predicted", numeric=False)]
        for line, row in zip(rows, worst, strict=True):
            line += [Cell(words.clip(text or "(none)", 60)) for text in (row["truth"], row["after"])]
    order = "first new mistakes"
    if "metric" in changes:
        order = "largest losses"
        columns += map(Column, ("Baseline", "This model", "Change"))
        for line, values in zip(rows, _values(result, changes["metric"], worst), strict=True):
            line += values
    elif any(row["severity"] is not None for row in worst):
        severities = [row["severity"] for row in worst]
        write: Callable[[float | None], str] = numerals.digits_for("amount", severities)
        if result.classes:
            order, title, write = "most confident new mistakes", "Confidence", numerals.share
        else:
            order, title = "largest new errors", "Error grew by"
        columns.append(Column(title))
        for line, severity in zip(rows, severities, strict=True):
            line.append(Cell(write(severity), value=severity))
    columns += [Column(words.clip(column, 30), numeric=False) for column in examples]
    for line, row in zip(rows, worst, strict=True):
        line += [Cell(words.clip(row["examples"][column] or "", 200)) for column in examples]
    doubted = "grade" if "metric" in changes else "label"
    return Table(
        f"The {order} of {whose}",
        f"Look these {words.units(result)} up first: they show a new weakness, or a wrong {doubted}.",
        columns,
        rows,
        printed=5,
        total=total,
        rest="changed_rows.csv",
    )
